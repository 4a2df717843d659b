"""Timings and memory, by themselves and against other libraries: `make bench`."""
