"""The tree and its charts, drawn."""
