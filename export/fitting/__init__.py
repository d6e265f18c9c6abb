"""Fit the small step from likelihoods to probabilities, and write it into a bundle."""
