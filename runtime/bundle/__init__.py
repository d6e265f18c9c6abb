"""A model on disk: where it is, and how it describes itself."""
