"""Readers and writers of documents and annotation models."""
