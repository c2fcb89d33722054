"""The tree in other languages."""
