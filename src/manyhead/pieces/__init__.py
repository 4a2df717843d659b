"""Actors, critics, measures and exploration, and the policy made of them."""
