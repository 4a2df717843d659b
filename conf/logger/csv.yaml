# Only the run folder: nothing leaves the machine.
_target_: manyhead.run.loggers.logger.Logger
name: csv
