"""Benchmarks of inline suggestions."""
