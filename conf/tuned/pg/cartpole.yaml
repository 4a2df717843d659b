# @package _global_
steps: 500_000
