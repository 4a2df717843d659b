# @package _global_
steps: 100_000
