"""Benchmarks of search and of answers to questions."""
