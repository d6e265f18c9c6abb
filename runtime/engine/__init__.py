"""Windows -> token log-probabilities, on the CPU or CUDA."""
