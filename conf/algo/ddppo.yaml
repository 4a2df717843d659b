# @package _global_
# PPO with no centre: each process collects and learns, and gradients are averaged.
defaults: [ppo, _self_, {override /collector: ranks}]
algo: {_target_: manyhead.algos.on_policy.ddppo.DDPPO, name: ddppo}
