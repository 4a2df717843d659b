"""Compiling a tensor function, with its backward pass and optimiser, into one graph."""
