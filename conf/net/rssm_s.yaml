# A world model at DreamerV3's size S.
defaults: [rssm_xs, _self_]
name: rssm_s
size: 512
units: 512
layers: 2
filters: 32
