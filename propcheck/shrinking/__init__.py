"""Making a failing case smaller, by editing its choices."""
