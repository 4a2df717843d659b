# @package _global_
defaults: [/tuned/small_dreamer_v3, _self_]
steps: 10_000
net: {sequence_length: 7}
algo: {batch_size: 32, horizon: 7, start_every: 1}
