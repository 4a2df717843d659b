# @package _global_
steps: 20_000
algo: {burn_in: 10, entropy_coeff: 0.1, learning_rate: 2.0e-3}
net: {sequence_length: 12}
