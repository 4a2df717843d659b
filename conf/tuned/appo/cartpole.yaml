# @package _global_
steps: 200_000
env: {count: 16}
