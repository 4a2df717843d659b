# Processes on this machine that each collect and learn.
_target_: manyhead.collect.distributed.ranks.Ranks
name: ranks
workers: 2  # this process is one of them
timeout: 300
