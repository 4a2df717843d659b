"""Timings and memory, against Stable-Baselines3 and SBX: `make bench`."""
