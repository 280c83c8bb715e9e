"""Lemmatization, tagging, named entities and multiword expressions, built on the morphological analyzer."""
