"""What happens between the iterations of a run, as Lightning callbacks."""
