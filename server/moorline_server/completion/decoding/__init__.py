"""From a prompt to text: which tokens may come next, how likely each part is, and how much is worth showing."""
