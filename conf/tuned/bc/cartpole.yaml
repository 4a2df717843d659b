# @package _global_
steps: 500_000
actor: {hidden: [64, 64]}
