"""The tree in sentences and tables."""
