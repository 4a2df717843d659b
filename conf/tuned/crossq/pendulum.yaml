# @package _global_
steps: 6000
algo: {warmup: 100}
