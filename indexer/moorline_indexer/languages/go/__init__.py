"""The resolver of Go: modules, packages, scopes, and types as they are declared."""
