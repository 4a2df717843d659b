"""Learning inside a learned model of the environment."""
