# @package _global_
# Lagging actors send trajectories, which V-trace corrects.
defaults: [a3c, _self_]
algo: {_target_: manyhead.algos.actor_learner.impala.IMPALA, name: impala, gae_lambda: 1.0, entropy_coeff: 0.005}
