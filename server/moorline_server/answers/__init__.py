"""Answers to questions: exact where they can be, cited where they cannot."""
