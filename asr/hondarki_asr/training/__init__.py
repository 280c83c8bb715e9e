"""Training and adaptation of acoustic models."""
