# @package _global_
steps: 300_000
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64]}
