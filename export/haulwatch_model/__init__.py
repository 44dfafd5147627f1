"""Ashore: training and export. Needs PyTorch."""
