"""Private: choices, the sources that supply them, and the shrinker. Knows no generator."""
