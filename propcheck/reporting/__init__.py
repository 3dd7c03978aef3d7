"""Private: one document model, and its text, rich and HTML renderers."""
