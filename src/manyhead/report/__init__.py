"""Statistics and pages about finished runs."""
