# @package _global_
# The actor follows the critic's slope, and a few rare losses decide that slope. A wide ReLU critic
# learns each loss by itself, and the actor then steers around them. A small smooth one pools them.
actor: {hidden: [64, 64], activation: tanh}
critic: {hidden: [64, 64], activation: silu}
algo: {batch_size: 256}
