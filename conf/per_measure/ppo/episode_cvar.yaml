# @package _global_
# Only the worst episodes teach anything, so this measure needs more steps than the mean does.
steps: 2_000_000
