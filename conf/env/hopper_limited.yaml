# @package _global_
# Hopper with a cost for each step above a speed, for constraint=lagrangian. The mujoco extra.
defaults: [hopper, _self_]
env:
  name: hopper_limited
  wrappers: [{_target_: manyhead.envs.toy.stakes.SpeedLimit, speed: 0.7402}]
