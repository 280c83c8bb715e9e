"""Noun + verb multiword expressions."""
