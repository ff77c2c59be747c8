"""What holds in any language. It serves those that have no folder, and the others build on it."""
