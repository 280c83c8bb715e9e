"""Tokenization, verbalization and word lists."""
