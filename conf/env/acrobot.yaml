# @package _global_
# Swing a two-link arm above a line. Discrete actions.
env: {name: acrobot, id: "Acrobot-v1", backend: batched}
eval: {count: 100}
