"""Other methods of finding key sentences, each as a `Ranker`."""
