"""A p-value for a question that allows for the search, and the growth that stops by it."""
