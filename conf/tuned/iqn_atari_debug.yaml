# @package _global_
# Border's short variant, for any game: 1,000 updates, one every 100 steps.
defaults: [/tuned/iqn/seaquest, _self_]
steps: 102_500
buffer: {capacity: 131_072}
algo: {steps_per_env: 100}
log: {every: 10_000}
