# @package _global_
defaults: [/tuned/small_dreamer_v3, _self_]
steps: 10_000
net: {sequence_length: 4}
algo: {batch_size: 64, gamma: 0.95, horizon: 8, warmup: 4000, updates: 3}
