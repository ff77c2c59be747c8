"""Benchmarks of next edits."""
