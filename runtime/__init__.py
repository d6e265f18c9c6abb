"""Everything that runs without torch: from a file to its key sentences."""
