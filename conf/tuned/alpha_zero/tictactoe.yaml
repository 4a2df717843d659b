# @package _global_
steps: 30_000
