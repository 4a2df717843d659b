# A world model, at a size for a CPU.
defaults: [auto, _self_]
_target_: manyhead.nets.rssm.WorldNet
name: rssm
latent: categorical  # or gaussian
latent_count: 16
classes: 8  # of each categorical latent
uniform_mix: 0.01  # in categorical latents and in discrete actions
symlog: true  # squash vector observations
size: 64  # of the recurrent state
units: 64
layers: 2
filters: 8
sequence_length: 16
