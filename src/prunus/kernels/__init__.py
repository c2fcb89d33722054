"""The only Numba code: arrays in, arrays out. Callers allocate, and vouch for every index."""
