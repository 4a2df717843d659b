# @package _global_
# Walk over rough ground. Box actions; the box2d extra.
env: {name: bipedalwalker, id: "BipedalWalker-v3"}
eval: {count: 20}
