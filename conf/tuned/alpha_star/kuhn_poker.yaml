# @package _global_
steps: 800_000
actor: {hidden: [32]}
critic: {hidden: [32]}
algo: {learning_rate: 3.0e-3, entropy_coeff: 0.07, generations: 20, table_games: 400}
