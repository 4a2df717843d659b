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
  random:
    actions: *any_action
    net: [auto]
    actor: [stochastic]
    exploration: [uniform]
    critic: []
    measure: []
    buffer: []
    why: {net: &idle it learns nothing, actor: *idle, exploration: *idle, critic: *idle, measure: *idle, buffer: *idle}
