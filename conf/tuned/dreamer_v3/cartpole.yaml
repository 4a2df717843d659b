# @package _global_
defaults: [/tuned/small_dreamer_v3, _self_]
steps: 30_000
algo: {schedule: linear}
