"""Reads and writes ELAN and Praat files, which contain tiers of labeled intervals."""
