"""Algorithms that perturb weights, and take no gradient."""
