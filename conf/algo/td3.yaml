# @package _global_
# Twin critics, a delayed deterministic actor and smoothed targets.
defaults: [/family/actor_critic, _self_, {override /actor: deterministic}]
exploration: {std: 0.1, log_std_init: -3}
algo:
  _target_: manyhead.algos.off_policy.td3.TD3
  name: td3
  learning_rate: 1.0e-3
  actor_every_updates: 2
  target_every_updates: 2
  target_noise: 0.2
  target_noise_clip: 0.5
