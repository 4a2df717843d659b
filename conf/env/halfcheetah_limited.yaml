# @package _global_
# HalfCheetah with a cost for each step above a speed, for constraint=lagrangian. The mujoco extra.
defaults: [halfcheetah, _self_]
env:
  name: halfcheetah_limited
  wrappers: [{_target_: manyhead.envs.toy.stakes.SpeedLimit, speed: 3.2096}]
