# A GPU where there is one and the work is large enough to gain from it.
accelerator: auto
devices: 1  # or [INDEX] to choose a GPU
