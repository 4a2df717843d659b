# @package _global_
# Hop without falling. Box actions; the mujoco extra.
env: {name: hopper, id: "Hopper-v5"}
eval: {count: 20}
