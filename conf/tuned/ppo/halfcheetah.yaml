# @package _global_
steps: 1_500_000
eval: {episodes: 4}
