# Workers that take turns in the learner's process: Ray's results without Ray, for debugging.
_target_: manyhead.collect.distributed.pool.InlinePool
name: inline
workers: 2  # each with env.count copies
order: lockstep  # or fixed, arrival: see docs/distributed.md
max_failures: 3  # of one worker in a row, after which the run saves and ends
