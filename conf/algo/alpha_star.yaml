# @package _global_
# A league of appo players: main agents, exploiters, and their frozen past selves.
defaults: [_self_, {override /actor: stochastic}, {override /critic: scalar}, {override /measure: mean}, {override /exploration: softmax}]
steps: 2_000_000  # plies, of all members together
compile: false
env: {count: 128}  # games in an iteration
net: {normalize: false, channels: first}
eval: {episodes: 200, count: 50, deterministic: false}
algo:
  _target_: manyhead.algos.games.league.League
  name: alpha_star
  main_agents: 1
  main_exploiters: 1
  league_exploiters: 1
  self_play_share: 0.35
  pfsp_power: 2
  generations: 10
  win_threshold: 0.7
  table_games: 100
  learning_rate: 1.0e-3
  schedule: fixed
  gamma: 1.0
  gae_lambda: 0.95
  value_lambda: null
  advantage: influence
  normalize_advantage: true
  entropy_coeff: 0.01
  value_coeff: 0.5
  gradient_clip: 0.5
  epochs: 4
  clip_ratio: 0.3
  target_every_iterations: 2
