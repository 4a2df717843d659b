# @package _global_
steps: 6000
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64, 64]}
