"""Algorithms that learn from the rollout just collected."""
