# @package _global_
# Deep deterministic policy gradient: one critic, and drifting noise.
defaults: [td3, _self_, {override /exploration: ou}]
algo: {name: ddpg, critic_count: 1, actor_every_updates: 1, target_every_updates: 1, target_noise: 0}
