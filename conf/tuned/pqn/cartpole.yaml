# @package _global_
steps: 300_000
