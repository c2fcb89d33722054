"""How good a tree is on new rows, what simplicity costs, and how steady the tree is."""
