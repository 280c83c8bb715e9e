"""Part-of-speech tagging, morphological features and lemmatization."""
