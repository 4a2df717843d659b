# @package _global_
# Swing a pendulum up. Box actions.
env: {name: pendulum, id: "Pendulum-v1", backend: batched}
eval: {count: 100}
