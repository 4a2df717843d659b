# What fits what: the one source for `manyhead list` and for refusals.
actions:
  box: continuous (Box)
  discrete: one choice (Discrete)
  multi_discrete: several choices (MultiDiscrete or MultiBinary)
  mixed: both continuous and discrete

exploration:
  gaussian: [box, mixed]
  gsde: [box]
  softmax: [discrete, multi_discrete]
  ou: [box]
  epsilon: [discrete]
  noisy: [discrete]
  uniform: &any_action [box, discrete, multi_discrete, mixed]

# The measures of the critics that do not take all.
critic:
  scalar: [mean]

# The options of each group that an algorithm takes; of a group left out, all.
algo:
  a2c: &on_policy
    actions: *any_action
    actor: [stochastic]
    exploration: [gaussian, gsde, softmax]
    critic: &any_critic [scalar, quantile, implicit, categorical]
    measure: &any_measure [mean, var, cvar, wang, conditioned_cvar, conditioned_wang]
    buffer: []
    why: &on_policy_reasons
      actor: a policy gradient needs the probability of each action
      exploration: a policy gradient needs the probability of each action
      buffer: it learns only from its latest rollout
  ppo: *on_policy
  dppo: *on_policy
  pg:
    <<: *on_policy
    critic: []
    measure: []
    why: {<<: *on_policy_reasons, critic: it has no critic, measure: it has no critic to measure}
  dqn: &q_learning
    actions: [discrete]
    actor: [greedy]
    exploration: [epsilon, softmax, noisy]
    critic: *any_critic
    measure: *any_measure
    buffer: &any_buffer [uniform, prioritized]
    why:
      actions: it maximises over a list of actions
      actor: Q-learning acts on its critic
      exploration: Q-learning varies a choice among discrete actions
  simple_q: *q_learning
  qrdqn: *q_learning
  iqn: *q_learning
  rainbow: *q_learning
  r2d2: *q_learning
  td3: &deterministic
    actions: [box]
    actor: [deterministic]
    exploration: [gaussian, ou, gsde]
    critic: *any_critic
    measure: *any_measure
    buffer: *any_buffer
    why:
      actions: it follows the critic's gradient with respect to the action
      actor: it learns one action for each state
      exploration: it adds noise to a continuous action
  ddpg: *deterministic
  sac: &soft
    actions: [box, discrete]
    actor: [stochastic]
    exploration: [gaussian, gsde, softmax]
    critic: *any_critic
    measure: *any_measure
    buffer: *any_buffer
    why: &soft_reasons
      actions: its critic takes either a continuous action or one choice
      actor: the entropy term needs the probability of each action
      exploration: the entropy term needs the probability of each action
  rnnsac: *soft
  tqc:
    <<: *soft
    critic: [quantile, implicit, categorical]
    why: {<<: *soft_reasons, critic: it truncates a distribution of returns}
  random:
    actions: *any_action
    net: [auto]
    actor: [stochastic]
    exploration: [uniform]
    critic: []
    measure: []
    buffer: []
    why: {net: &idle it learns nothing, actor: *idle, exploration: *idle, critic: *idle, measure: *idle, buffer: *idle}
