# @package _global_
steps: 6000
