# @package _global_
# alpha_zero for chess: planes with history, a residual network and 4,672 moves.
defaults: [alpha_zero, _self_, {override /net: resnet}, {override /actor: chess}]
steps: 1_000_000
env: {count: 64}
algo: {name: leela_chess_zero, c_puct: 1.414, gamma: 0.99, noise_alpha: 0.3, sampled_plies: 30, capacity: 100_000, reuse: 4}
