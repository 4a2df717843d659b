# @package _global_
# Double, dueling, three-step Q-learning with prioritised replay.
defaults: [simple_q, _self_, {override /buffer: prioritized}]
critic: {dueling: true}
algo: {name: dqn, double_q: true, n_step: 3, updates: 8, batch_size: 128, target_every_updates: 200}
