"""Running a policy in an environment."""
