"""The resolver of TypeScript and JavaScript: imports, scopes, and types as they are declared."""
