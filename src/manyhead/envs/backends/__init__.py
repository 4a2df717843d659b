"""Ways to step many simulators together. Each is a subclass of `Backend`."""
