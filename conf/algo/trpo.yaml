# @package _global_
# Trust region policy optimisation.
defaults: [_self_, {override /actor: stochastic}, {override /critic: scalar}, {override /measure: mean}, {override /exploration: gaussian}]
env: {count: 16}
critic: {hidden: [128, 128]}
algo:
  _target_: manyhead.algos.on_policy.trpo.TRPO
  name: trpo
  steps_per_env: ${manyhead.rollout_length:128,${steps},${env.count}}
  target_kl: 0.01
  conjugate_steps: 10
  damping: 0.1
  gamma: 0.99
  gae_lambda: 0.95
  value_lambda: null
  advantage: influence
  normalize_advantage: true
  scale_rewards: true
  entropy_coeff: 0.0
  # The rest are the critic's.
  learning_rate: 1.0e-3
  schedule: fixed
  epochs: 5
  batch_count: 8
  gradient_clip: 0.5
