# @package _global_
steps: 400_000
actor: {hidden: [32]}
critic: {hidden: [32]}
algo: {learning_rate: 1.0e-2, table_games: 400}
