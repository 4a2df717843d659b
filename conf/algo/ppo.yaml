# @package _global_
# Proximal policy optimisation.
defaults:
  - a2c
  - _self_
  - optional /per_measure/ppo: ${measure}
env: {count: 16}
actor: {hidden: [128, 128], activation: relu}
# The critic keeps tanh. Where rewards are negative, a ReLU critic expects the worst of every state
# that it has not seen, and the policy learns not to explore.
critic: {hidden: [128, 128]}
algo:
  _target_: manyhead.algos.on_policy.ppo.PPO
  name: ppo
  # 128, or 64 or 32 where the budget would otherwise have under 30 iterations.
  steps_per_env: ${manyhead.rollout_length:128,${steps},${env.count}}
  learning_rate: 4.0e-4
  schedule: linear  # or fixed, or adaptive to keep the divergence near target_kl
  normalize_advantage: true
  epochs: 10  # or auto: fewer where a few steps hold most of the advantage
  batch_count: 8  # minibatches an epoch
  clip_ratio: 0.2
  target_kl: 0.01
  kl_penalty: 0.0
  value_clip: null
  bounds_coeff: 0.01  # keeps the mean of continuous actions near their range
