# @package _global_
# CartPole without its velocities, which needs memory.
env:
  name: cartpole_masked
  id: CartPole-v1
  wrappers: [{_target_: manyhead.envs.wrappers.KeepEntries, entries: [0, 2]}]
eval: {count: 20}
