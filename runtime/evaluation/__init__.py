"""Measure rankings against (text, summary) pairs."""
