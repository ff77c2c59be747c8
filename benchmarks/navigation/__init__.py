"""Benchmarks of go to definition."""
