"""Threads and tasks in a chosen order: `_race` is the front, `_scheduler` the core."""
