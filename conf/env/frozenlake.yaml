# @package _global_
# Cross a 4 × 4 lake that is not slippery. Only the far corner pays.
env: {name: frozenlake, id: FrozenLake-v1, kwargs: {is_slippery: false}}
