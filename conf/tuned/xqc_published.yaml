# @package _global_
# The size and settings of the paper, for algo=xqc.
actor: {hidden: [256, 256, 256, 256]}
critic: {hidden: [512, 512, 512, 512]}
algo: {learning_rate: 3.0e-4, batch_size: 256, updates: 2, tau: 0.005, warmup: 5000}
