"""A local page on which a tree is grown, pruned and steered by hand. `server` starts it."""
