"""Measures of speed and accuracy, each beside a baseline."""
