# @package _global_
steps: 1_000_000
eval: {episodes: 4}
