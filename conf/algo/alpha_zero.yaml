# @package _global_
# Tree search guided by a network, which learns from the search's own games.
defaults: [_self_, {override /actor: policy_value}, {override /exploration: softmax}]
steps: 100_000  # plies
compile: false  # the time goes into search
env: {count: 128}  # games in an iteration
net: {normalize: false, channels: first}
algo:
  _target_: manyhead.algos.games.alpha_zero.AlphaZero
  name: alpha_zero
  simulations: 25
  c_puct: 1.5
  gamma: 1.0  # for each ply
  noise_share: 0.25
  noise_alpha: 1.0
  sampled_plies: 12
  rank_quantile: 0.75  # for one player
  capacity: 30_000  # positions
  reuse: 8  # rows learned from for each new position
  batch_size: 128
  learning_rate: 2.0e-3
  schedule: linear
  weight_decay: 1.0e-5
  gradient_clip: 5
