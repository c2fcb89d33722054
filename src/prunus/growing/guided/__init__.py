"""Guided growth: a tree that learns from a smoother model, its teacher. See `backend`."""
