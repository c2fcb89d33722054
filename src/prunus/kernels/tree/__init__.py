"""Passes over a finished tree, and of rows through it."""
