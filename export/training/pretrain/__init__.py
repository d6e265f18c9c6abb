"""A new tokenizer and a new T5, from data alone."""
