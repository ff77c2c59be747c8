"""The resolver for Python: scopes, imports, inferred types and the project's environment."""
