"""Searches that keep the best cases so far, and edit their choices."""
