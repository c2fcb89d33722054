"""Edits by hand: setting a question, growing on from a node, and recounting on new rows."""
