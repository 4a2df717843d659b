# @package _global_
defaults: [/tuned/small_dreamer_v3, _self_]
steps: 18_000
net: {sequence_length: 7, filters: 16}
algo: {batch_size: 32, horizon: 7, start_every: 1, entropy_coeff: 0.02, observation_weight: 60}
