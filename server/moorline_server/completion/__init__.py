"""From a cursor to a suggestion: site, context, prompt, decoding, checks. Knows nothing of LSP."""
