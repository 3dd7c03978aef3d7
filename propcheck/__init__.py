"""Property-based testing."""
