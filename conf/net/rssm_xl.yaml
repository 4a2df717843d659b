# A world model at DreamerV3's size XL.
defaults: [rssm_xs, _self_]
name: rssm_xl
size: 4096
units: 1024
layers: 5
filters: 96
