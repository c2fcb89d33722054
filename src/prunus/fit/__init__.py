"""From a dataset and options to a model of the right size. It starts at `pipeline`."""
