# @package _global_
# A Gaussian world model, through whose imagined futures the actor's gradient flows.
defaults: [/family/dreaming, _self_, {override /critic: scalar}]
net: {latent: gaussian, symlog: false}
algo:
  _target_: manyhead.algos.world.dreamer.Dreamer
  name: dreamer
  free_nats: 3.0
  kl_weight: 1.0
  entropy_coeff: 0.0
