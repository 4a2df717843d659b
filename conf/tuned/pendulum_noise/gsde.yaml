# @package _global_
exploration: {log_std_init: -1, sample_period: 2}
algo: {entropy_coeff: 0.0}
