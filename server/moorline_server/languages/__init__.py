"""All that knows a language: its names, its imports and its call sites."""
