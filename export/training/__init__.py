"""Training: three objectives on one resumable loop."""
