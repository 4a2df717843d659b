"""Learning from another policy."""
