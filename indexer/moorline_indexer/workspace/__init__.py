"""Which files count, reading and decoding them, keeping secrets out, and watching for changes."""
