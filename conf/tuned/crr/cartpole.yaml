# @package _global_
defaults: [/tuned/mostly_bad_cartpole, _self_]
critic: {hidden: [64, 64]}
algo: {temperature: 0.1}
