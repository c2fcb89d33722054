"""A fitted model as words, pictures and code, all from one description of its conditions."""
