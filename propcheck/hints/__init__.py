"""Private: from type hints to generators."""
