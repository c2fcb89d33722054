"""From a file or a frame to typed, encoded columns. It starts at `training.make_dataset`."""
