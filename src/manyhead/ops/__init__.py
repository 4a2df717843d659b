"""Stateless maths: returns, distributions, quantile losses and statistics."""
