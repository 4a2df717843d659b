# @package _global_
# Balance a pole on a cart. Discrete actions.
env: {name: cartpole, id: "CartPole-v1", backend: batched}
eval: {count: 100}
