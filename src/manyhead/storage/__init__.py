"""The files of a run folder: checkpoints, metrics and the learning curve."""
