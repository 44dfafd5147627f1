"""Everything that runs aboard and in replay. Nothing here needs PyTorch."""
