"""Private: choices, and the sources that supply them. Knows no generator."""
