# Always a CUDA GPU.
defaults: [auto, _self_]
accelerator: gpu
