"""Encoded columns and limits in, a grown tree out."""
