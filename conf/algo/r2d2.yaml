# @package _global_
# Recurrent dqn: stored memory, burn-in, value rescaling and mixed priorities.
defaults: [dqn, _self_, {override /net: lstm}]
net: {previous_action: true}
critic: {hidden: [128]}
buffer: {alpha: 0.9, beta: 0.6, final_beta: 0.6}
algo: {name: r2d2, value_rescaling: true, n_step: 5, gamma: 0.997, batch_size: 32, burn_in: 8, updates: 1, target_every_updates: 100}
