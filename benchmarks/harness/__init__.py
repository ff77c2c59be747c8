"""Measures a completion server from outside, over LSP, so that any release can be compared with any other.

benchmarks/measure.py runs it, and docs/benchmarks.md gives each measure's method.
"""
