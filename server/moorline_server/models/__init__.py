"""Presets, download, conversion, prompt formats and the llama.cpp back end. Knows nothing of code."""
