# @package _global_
# Steering the cart home takes a very slight lean, so the model must be precise and settle early.
# The cart drifts slowly, so dreams are twice as long, and half as many.
defaults: [/tuned/small_dreamer_v3, _self_]
steps: 30_000
net: {normalize: false}
algo: {schedule: linear, learning_rate: 1.0e-3, observation_weight: 100, horizon: 30, start_every: 2}
