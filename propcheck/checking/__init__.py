"""Private: properties, the run loop, results, settings, the failure store and workers."""
