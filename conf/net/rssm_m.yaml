# A world model at DreamerV3's size M.
defaults: [rssm_xs, _self_]
name: rssm_m
size: 1024
units: 640
layers: 3
filters: 48
