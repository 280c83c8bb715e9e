"""Pronunciation lookup and the learned pronunciation model."""
