"""The paper's contrastive training of a sentence encoder."""
