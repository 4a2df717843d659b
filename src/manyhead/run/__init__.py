"""From a config to a finished run folder, and back to a policy."""
