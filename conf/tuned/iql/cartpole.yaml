# @package _global_
defaults: [/tuned/mostly_bad_cartpole, _self_]
steps: 500_000
critic: {hidden: [64, 64]}
algo: {gamma: 0.95}
