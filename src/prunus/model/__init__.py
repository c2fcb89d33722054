"""Immutable data: the schema, the tree, its sizes, the fitted model and its file."""
