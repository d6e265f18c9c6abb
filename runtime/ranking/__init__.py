"""Log-probabilities -> scores -> a selection."""
