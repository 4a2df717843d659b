# Later entries win, and the command line beats all. An algorithm fills the slots that it uses.
defaults:
  - launch
  - _self_
  - net: auto
  - actor: null
  - critic: null
  - measure: null
  - exploration: null
  - buffer: null
  - constraint: null
  - bonus: null
  - symmetry: null
  - optimizer: adam
  - collector: local
  - trainer: auto
  - logger: csv
  - algo: dppo
  - env: pendulum
  - optional tuned: ${algo}/${env}
  - search: null

seed: 0
steps: 1_000_000  # environment steps; the last iteration may pass them
threads: 1  # or auto: up to 4, where the updates are large enough to gain
start_from: null  # a run or checkpoint whose policy this one begins with
critic_warmup: auto  # steps for which that actor is frozen; auto: while a new critic catches up
compile: auto  # true, false, or auto: when the run is long enough to repay it
precision: float32  # or bfloat16, for large products in updates compiled on a CPU; auto: if it has them

# Periods are in environment steps. 0 means only at the end; auto is a fraction of `steps`.
eval:
  every: auto
  episodes: auto  # 20; fewer if they are long, more under a risk measure or constraint; 0 turns evaluation off
  count: auto  # copies that evaluate; auto follows env.count
  max_steps: 100_000  # an episode is cut there, and reported
  deterministic: true
  kwargs: {}  # in place of those keys of env.kwargs
  wrappers: null  # a list takes the place of env.wrappers
  metric: score  # picks best.ckpt; or any eval/ column, such as info/is_success; -NAME minimises
stop:
  at: null  # finish once eval.metric reaches this value
  minutes: null  # save and stop after this long; the run can be resumed
checkpoint:
  every: auto
log:
  every: auto

env:  # docs/environments.md explains these
  _target_: manyhead.envs.make.EnvMaker
  name: gym
  id: ???
  count: 1
  kwargs: {}
  wrappers: []
  backend: copies
  workers: 0
  timeout: 60
  privileged: []
  ignored: []
  autoreset: null
  randomize: {}
  show_draws: null
  curriculum: {}
  action_bounds: null
  reward_clip: null
  stacked_frames: 1
  restore: true
