"""Private: `Machine`, and `Spec` with its search, walks, faults and conformance."""
