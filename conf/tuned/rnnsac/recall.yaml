# @package _global_
steps: 15_000
algo: {burn_in: 10}
net: {sequence_length: 12}
