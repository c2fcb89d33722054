"""Choosing the size: options, folds, validation, size rules, and the fit that joins them."""
