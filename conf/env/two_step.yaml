# @package _global_
# Two agents choose between a safe 7 and an 8 that needs them both.
defaults: [pettingzoo, _self_]
env: {name: two_step, id: manyhead.envs.toy.two_step}
steps: 20_000
