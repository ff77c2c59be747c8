"""From a prompt to text: the decode loop, the tokens that it may choose from, and the two ways to drive it."""
