"""Private: running cases in other processes, for `workers`, `executor` and `timeout`."""
