"""Several agents that train together and act apart."""
