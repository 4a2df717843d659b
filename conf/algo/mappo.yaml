# @package _global_
# PPO for a team: each agent acts on what it sees, and one central critic sees everything.
defaults: [ppo, _self_, {override /actor: team}]
env: {count: 32}
algo: {name: mappo, learning_rate: 1.0e-3, epochs: 6, batch_count: 4, entropy_coeff: 0.005, bounds_coeff: 0.0}
