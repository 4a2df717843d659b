"""From overrides and files to a checked config, and from a config to objects."""
