"""The learning proof of every algorithm: `make results`."""
