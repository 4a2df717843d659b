# @package _global_
# About one step in seven is an expert's.
steps: 1_000_000
demonstrations: {expert: 4, poor: 300, noise: 0.05}
actor: {hidden: [64, 64]}
