# A GPU where there is one and the work is large enough to gain from it.
accelerator: auto
devices: 1  # or [INDEX] to choose a GPU
deterministic: false  # true makes a GPU run repeat and resume bit for bit, at some cost in speed
