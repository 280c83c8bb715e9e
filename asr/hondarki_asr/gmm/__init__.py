"""HMM-GMM acoustic models."""
