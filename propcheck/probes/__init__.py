"""Reading a user's functions, and running copies with probes in them in their place for a while.

Compared values and guided search each supply their own `Rewrite`.
"""
