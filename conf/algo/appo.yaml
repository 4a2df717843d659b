# @package _global_
# impala with clipped steps around a target policy.
defaults: [impala, _self_]
algo:
  _target_: manyhead.algos.actor_learner.appo.APPO
  name: appo
  steps_per_env: 32
  gae_lambda: 0.95
  normalize_advantage: true
  epochs: 4
  clip_ratio: 0.3
  target_every_iterations: 2
