# @package _global_
# Smooth noise takes longer to leave the habit of spinning.
steps: 160_000
exploration: {log_std_init: -1, sample_period: 2}
