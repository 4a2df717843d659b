# @package _global_
# Run on four legs. Box actions; the mujoco extra.
env: {name: ant, id: "Ant-v5"}
eval: {count: 20}
