# @package _global_
# For small tasks on a CPU: fewer atoms and dreams, and more weight on the few observed numbers.
critic: {atom_count: 63, low: -1.0e+5, high: 1.0e+5}
algo: {observation_weight: 10, start_every: 3, entropy_coeff: 3.0e-3}
