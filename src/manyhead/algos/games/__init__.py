"""Learning by playing against oneself."""
