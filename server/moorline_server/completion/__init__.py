"""From a cursor to a suggestion: retrieval, prompt, decoding, scoring, filters. Knows nothing of LSP."""
