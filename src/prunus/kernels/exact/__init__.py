"""Growing on sorted columns, where every threshold is tried."""
