# @package _global_
# Win rates in poker stay near a half, so only a high power tells opponents apart,
# and only a table of many games tells the good snapshots from the lucky ones.
steps: 700_000
actor: {hidden: [64], activation: relu}
critic: {hidden: [32], activation: relu}
algo: {learning_rate: 3.0e-3, entropy_coeff: 0.085, generations: 14, pfsp_power: 10, table_games: 2400}
