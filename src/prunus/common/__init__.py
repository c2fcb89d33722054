"""What every layer may use: errors, limits, threads, whole-file writes, and numbers as text."""
