"""Files in and out. Libraries decode and parse; this finds the header and types whole columns."""
