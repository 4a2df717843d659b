# @package _global_
# Random actions throw the robot over at once, and its reward is cut off at 0, so the noise starts small.
steps: 1_500_000
env: {count: 32, workers: 1}
critic: {hidden: [256, 256]}
exploration: {std: 0.2}
algo: {gamma: 0.97, n_step: 3, batch_size: 256, warmup: 5000, warmup_actions: policy, entropy_coeff: 0.003, entropy_learning_rate: 1.0e-2}
