# @package _global_
# What maml and mbmpo start from.
defaults: [_self_, {override /actor: stochastic}, {override /exploration: gaussian}]
compile: false  # they have no graphs
algo:
  inner_steps: 1  # 0 trains one policy on all tasks jointly
  first_order: false
  inner_kl_penalty: 0.01
  bounds_coeff: 0.0  # keeps the mean of continuous actions near their range
  epochs: 5
  clip_ratio: 0.3
  learning_rate: 1.0e-3
  schedule: fixed
  gamma: 0.99
  gae_lambda: 1.0
  gradient_clip: 1.0
