# @package _global_
steps: 300_000
critic: {hidden: [64, 64], activation: relu}
algo: {steps_per_env: 200, gamma: 0.97, gae_lambda: 0.9, target_kl: 0.02}
