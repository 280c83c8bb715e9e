"""The graph compiler: converts a grammar of variants to phone prefix trees, then to a graph of HMM states."""
