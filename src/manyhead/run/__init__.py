"""From a config to a finished run folder: training, resuming and warm starts."""
