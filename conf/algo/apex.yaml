# @package _global_
# dqn fed by many actors, which each have their own ε and compute priorities.
defaults: [dqn, _self_, {override /collector: ray}, {override /exploration: epsilon_ladder}]
collector: {order: arrival}
algo:
  _target_: manyhead.algos.actor_learner.apex.ApexDQN
  name: apex
  steps_per_env: 32
  target_every_updates: 100
