# @package _global_
steps: 600_000
eval: {episodes: 10}
