"""Frames and arrays as typed, encoded columns."""
