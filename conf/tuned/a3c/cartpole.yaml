# @package _global_
# With the normaliser on, some seeds settle on driving off the edge.
steps: 400_000
env: {count: 16}
net: {normalize: false}
algo: {steps_per_env: 32, gamma: 0.995, learning_rate: 2.0e-3, normalize_advantage: true, entropy_coeff: 0.005}
