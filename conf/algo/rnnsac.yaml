# @package _global_
# SAC with memory in the actor and in each critic.
defaults: [sac, _self_, {override /net: lstm}]
env: {count: 4}
actor: {hidden: [128]}
critic: {hidden: [128]}
algo: {name: rnnsac, batch_size: 32, steps_per_env: 4}
