# @package _global_
# A batched tensor simulator with rsl_rl's VecEnv interface: env.id=module:callable.
env:
  _target_: manyhead.envs.adapters.rsl_rl.RslRlMaker
  name: rsl_rl
  show_all: false  # true shows the actor every observation group, and not only `policy`
