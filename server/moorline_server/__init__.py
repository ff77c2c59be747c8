"""What a person asks for. Private: the CLI, its JSON, the settings and LSP are the public surface."""
