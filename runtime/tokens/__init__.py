"""Sentences -> the token windows that the model reads."""
