"""Made-up fish and scenes, which are all that the proposer is trained on."""
