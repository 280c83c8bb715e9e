"""Compiles and caches the decoding graph of a vocabulary and a model."""
