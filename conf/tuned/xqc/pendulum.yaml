# @package _global_
steps: 12_000
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64, 64]}
