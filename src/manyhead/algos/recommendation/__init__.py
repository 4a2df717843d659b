"""Algorithms that choose arms or items."""
