"""Storing and sampling time-major data."""
