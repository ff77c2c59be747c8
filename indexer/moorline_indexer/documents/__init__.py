"""Prose and records as chunks: Markdown, text, notebooks, HTML, PDF, Word, tables and commit messages."""
