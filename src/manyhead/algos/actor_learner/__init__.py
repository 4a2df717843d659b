"""Algorithms whose actors run apart from their learner."""
