"""Recompiling a user's function with probes in it."""
