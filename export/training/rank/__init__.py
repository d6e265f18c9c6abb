"""The default model's objective: make a sentence's likelihood follow its relevance."""
