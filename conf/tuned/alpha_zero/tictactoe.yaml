# @package _global_
steps: 100_000
algo: {noise_share: 0.4, c_puct: 2.0}
