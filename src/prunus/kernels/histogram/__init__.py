"""Growing on histograms, as a cluster does."""
