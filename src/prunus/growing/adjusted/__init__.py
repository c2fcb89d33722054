"""A small tree with adjustments: the search for its parts, and their amounts."""
