"""Find the key sentences of a Chinese or English document."""

__version__ = "0.1.0"
