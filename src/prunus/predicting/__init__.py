"""From a model and new rows to predictions, and the decisions that follow from them."""
