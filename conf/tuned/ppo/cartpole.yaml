# @package _global_
steps: 100_000
net: {normalize: false}  # with it, some seeds settle on drifting off the track
