"""The torch workspace: training, and turning checkpoints into bundles."""
