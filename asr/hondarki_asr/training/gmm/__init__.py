"""Training and adaptation of HMM-GMM models."""
