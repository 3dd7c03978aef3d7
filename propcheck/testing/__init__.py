"""Private: `@checked`, and its place in unittest and pytest."""
