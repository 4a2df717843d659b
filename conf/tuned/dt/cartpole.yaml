# @package _global_
steps: 128_000
actor: {size: 32, context: 5}
