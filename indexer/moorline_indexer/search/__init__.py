"""Queries, their candidates and scores, and the hits that answer them."""
