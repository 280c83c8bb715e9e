"""The recognizer, its configuration and its results."""
