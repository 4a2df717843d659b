# @package _global_
# The same valley, with a reward only at the top. Box actions.
env: {name: mountaincar_continuous, id: "MountainCarContinuous-v0", backend: batched}
eval: {count: 100}
