# A world model at DreamerV3's size XS.
defaults: [rssm, _self_]
name: rssm_xs
size: 256
units: 256
layers: 1
filters: 24
latent_count: 32
classes: 32
sequence_length: 64
