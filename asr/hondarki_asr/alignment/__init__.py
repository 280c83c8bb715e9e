"""Forced alignment of an exact or approximate transcript to a recording of any length."""
