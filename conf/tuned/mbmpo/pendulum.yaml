# @package _global_
# Trained for longer on its models, the policy can drift into spinning the pendulum.
steps: 10_000
actor: {activation: relu}
exploration: {std: 1.0}
algo: {learning_rate: 3.0e-3, schedule: linear, gamma: 0.98, gae_lambda: 0.95}
