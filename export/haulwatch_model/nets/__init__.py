"""The classifier and the detector as PyTorch modules."""
