# Event files in the run folder. The tensorboard extra.
_target_: manyhead.run.loggers.tensorboard.TensorBoard
name: tensorboard
