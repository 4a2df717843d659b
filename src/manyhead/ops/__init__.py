"""Stateless maths, and the small tensor machinery that updates are made of."""
