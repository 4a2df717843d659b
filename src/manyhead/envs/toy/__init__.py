"""Small built-in tasks."""
