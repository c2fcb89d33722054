"""Growing on a Dask cluster, from histograms. Everything after growth is shared."""
