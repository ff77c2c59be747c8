"""What is true at a cursor in TypeScript and JavaScript."""
