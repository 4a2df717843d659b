"""Algorithms that learn from logged episodes, and never act while they do."""
