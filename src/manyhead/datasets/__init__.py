"""Logged episodes: their file formats, and reading, recording and scripting them."""
