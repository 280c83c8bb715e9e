"""MFCC extraction and the HMM front end."""
