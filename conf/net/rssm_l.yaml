# A world model at DreamerV3's size L.
defaults: [rssm_xs, _self_]
name: rssm_l
size: 2048
units: 768
layers: 4
filters: 64
