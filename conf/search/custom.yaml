# @package _global_
# No space of its own: sweep keys on the command line, or extend this file.
defaults: [_self_, {override /hydra/sweeper: optuna}]
search:
  trials: 50  # in the whole study, however often it is resumed
  seeds: 1  # a trial: seed, seed + 1, ...; its score is the mean of theirs
  objective: mean  # or iqm or cvar of the final returns; or a metric, named as in eval.metric
  level: 0.1  # of the cvar objective
  prune: true  # stop a trial whose best evaluation is below the median of complete ones
  prune_after_trials: 5
  prune_after_evaluations: 2
  max_seconds: null  # a seed that trains for longer is pruned
  storage: null  # an Optuna storage URL; by default study.db in the sweep's folder
  study: manyhead
  space: {}  # KEY: SWEEP, in Hydra's sweep syntax; null takes a key out
  trial: null  # set by the sweeper
hydra:
  sweep: {subdir: "trial_${search.trial}"}
  sweeper:
    _target_: manyhead.search.plugin.SearchSweeper
    direction: maximize
    n_trials: ${search.trials}
    storage: ${search.storage}
    n_jobs: 0  # trials that start together; 0 is one, or under joblib as many as the cores hold
