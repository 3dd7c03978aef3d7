"""Private: `Arbitrary` and `Gen`, over one module for each family of values."""
