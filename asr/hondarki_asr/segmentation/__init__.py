"""Splits a recording into segments."""
