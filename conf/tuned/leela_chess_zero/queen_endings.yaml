# @package _global_
steps: 6000
algo: {simulations: 40, gamma: 0.8, batch_size: 64, reuse: 12, capacity: 20_000}
