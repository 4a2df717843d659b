# @package _global_
# A move shows in the reward within a few steps, so a short horizon takes out most of the noise.
steps: 350_000
env: {count: 64}
actor: {hidden: [64, 64]}
critic: {hidden: [64, 64], activation: relu}
algo: {steps_per_env: 25, gamma: 0.85, gae_lambda: 0.4, learning_rate: 4.0e-3, entropy_coeff: 0.03}
