# @package _global_
# Run on two legs in a plane. Box actions; the mujoco extra.
env: {name: halfcheetah, id: "HalfCheetah-v5"}
eval: {count: 20}
