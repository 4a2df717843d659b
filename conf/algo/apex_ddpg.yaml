# @package _global_
# ddpg fed by many actors, which each have their own noise and compute priorities.
defaults:
  - ddpg
  - _self_
  - override /collector: ray
  - override /buffer: prioritized
  - override /exploration: ou_ladder
collector: {order: arrival}
env: {count: 4}
algo:
  _target_: manyhead.algos.actor_learner.apex.ApexDDPG
  name: apex_ddpg
  steps_per_env: 32
  updates: 16
  n_step: 3
