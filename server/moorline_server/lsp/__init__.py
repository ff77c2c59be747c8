"""The language server. The only code that imports pygls and lsprotocol."""
