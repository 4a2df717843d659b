# @package _global_
# 10 episodes of the expert among 600 of a controller that soon falls.
steps: 400_000
demonstrations: {expert: 10, poor: 600, noise: 0.25}
actor: {hidden: [64, 64]}
