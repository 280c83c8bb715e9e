"""The decoder for all acoustic models: a beam search over a compiled graph, given frame scores."""
