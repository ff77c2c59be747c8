"""Benchmarks of costs, faults and masking."""
