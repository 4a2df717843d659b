"""Algorithms that learn from replayed experience."""
