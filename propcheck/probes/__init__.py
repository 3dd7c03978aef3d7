"""Recompiling a user's function with probes in it, and running the copy in its place for a while.

Compared values, guided search and the switch points of a race each supply their own `Rewrite`.
"""
