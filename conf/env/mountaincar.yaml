# @package _global_
# Rock a car out of a valley. Discrete actions.
env: {name: mountaincar, id: "MountainCar-v0", backend: batched}
eval: {count: 100}
