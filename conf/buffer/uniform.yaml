# Every stored step is equally likely.
_target_: manyhead.buffers.replay.Replay
name: uniform
capacity: 1_000_000  # rows: one a step, and a few more an episode
device: cpu  # or cuda
demonstrations: null  # a Minari dataset to mix into every batch
demonstration_fraction: 0.5  # of each batch
