# @package _global_
# Large noise throws the robot over. It walks only with the shaping that docs/robots.md adds.
steps: 11_000_000
env: {count: 128}
actor: {hidden: [256, 128], activation: elu}
critic: {hidden: [256, 128], activation: elu, quantile_count: 16}
exploration: {std: 0.25, min_log_std: -2.0}
algo: {steps_per_env: 32, gamma: 0.98, gae_lambda: 0.9, epochs: 5, learning_rate: 3.0e-4, entropy_coeff: 0.004}
