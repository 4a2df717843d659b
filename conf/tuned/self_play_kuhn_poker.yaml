# @package _global_
# The league's settings with no league: one agent that only meets itself.
defaults: [/tuned/alpha_star/kuhn_poker, _self_]
algo: {main_exploiters: 0, league_exploiters: 0, self_play_share: 1.0, generations: 1}
