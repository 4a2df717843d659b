# @package _global_
# Land between the flags. Discrete actions; the box2d extra.
env: {name: lunarlander, id: "LunarLander-v3"}
eval: {count: 20}
