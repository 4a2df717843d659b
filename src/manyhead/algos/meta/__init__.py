"""Policies that are trained to adapt."""
