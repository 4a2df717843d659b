# Always the CPU.
defaults: [auto, _self_]
accelerator: cpu
