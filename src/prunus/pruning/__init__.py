"""A file a method, each from a grown tree to a cut; and the values that its nodes predict."""
