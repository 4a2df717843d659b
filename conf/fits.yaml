# What fits what: the one source for refusals, `manyhead list` and docs/fits.md.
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
  epsilon: [discrete, multi_discrete]
  held_epsilon: [discrete, multi_discrete]
  noisy: [discrete]
  epsilon_ladder: [discrete]
  ou_ladder: [box]
  uniform: &any_action [box, discrete, multi_discrete, mixed]
  none: *any_action
  ucb: [discrete]
  thompson: [discrete]
  epsilon_slate: [discrete, multi_discrete]

# The environment that an algorithm for a special kind of task gets when none is chosen.
example:
  bandit_linucb: linear_bandit
  bandit_lints: linear_bandit
  slate_q: slate
  qmix: two_step
  maml: point_goal
  alpha_zero: tictactoe
  leela_chess_zero: queen_endings
  alpha_star: kuhn_poker
  maddpg: speaker_listener
  mappo: spread

# The algorithms that refuse an ordinary environment, and what they need instead.
needs:
  slate_q: items to recommend
  qmix: &team a team
  maddpg: *team
  mappo: *team
  distill: a teacher
  maml: tasks
  leela_chess_zero: chess
  alpha_star: a game for two

# Those that need bounds on continuous actions, beside all that have a buffer.
needs_bounds: [bc, marwil, crr, cql, iql, dt]

# The kinds of observation (vector, discrete, image, dict, masked) that an algorithm refuses.
unreadable:
  bandit_linucb: [image]
  bandit_lints: [image]
  dreamer: [masked]
  dreamer_v3: [masked]
  mbmpo: [discrete, image, masked]

# The measures of the critics that do not take all.
critic:
  scalar: [mean, episode_cvar]

# The options of each group that an algorithm takes.
algo:
  a2c: &on_policy
    actions: *any_action
    net: &any_net [auto, lstm, gru, resnet]
    actor: [stochastic]
    exploration: [gaussian, gsde, softmax]
    critic: &any_critic [scalar, quantile, implicit, categorical]
    measure: &any_measure [mean, var, cvar, wang, conditioned_cvar, conditioned_wang]
    buffer: []
    collector: &one_learner [local, ray, inline]
    why: &on_policy_reasons
      net: &no_world_model it learns no world model
      measure: &per_state it measures the return from each state
      collector: &alone it has one learner
      actor: a policy gradient needs the probability of each action
      exploration: a policy gradient needs the probability of each action
      buffer: it learns only from its latest rollout
  ppo: &clipped
    <<: *on_policy
    measure: &with_episodes [mean, var, cvar, wang, conditioned_cvar, conditioned_wang, episode_cvar]
  dppo: *clipped
  trpo: *clipped
  mappo:
    <<: *on_policy
    net: [auto, lstm, gru]
    actor: [team]
    exploration: [gaussian, softmax]
    measure: [mean, var, cvar, wang]
    why: {<<: *on_policy_reasons, actor: &own_view each agent acts on what it sees, net: *own_view, exploration: *own_view, measure: its agents are not told a risk level}
  distill:
    <<: *on_policy
    critic: []
    measure: []
    why: {<<: *on_policy_reasons, critic: &imitates it only imitates, measure: *imitates}
  pg:
    <<: *on_policy
    critic: []
    measure: []
    why: {<<: *on_policy_reasons, critic: it has no critic, measure: it has no critic to measure}
  dqn: &q_learning
    actions: [discrete]
    net: *any_net
    actor: [greedy]
    exploration: [epsilon, held_epsilon, softmax, noisy, epsilon_ladder]
    critic: *any_critic
    measure: *with_episodes
    buffer: &any_buffer [uniform, prioritized, hindsight]
    collector: *one_learner
    why: &q_reasons
      measure: *per_state
      net: *no_world_model
      buffer: &steps_alone it cannot replay in that way
      collector: *alone
      actions: it maximises over a list of actions
      actor: Q-learning acts on its critic
      exploration: Q-learning varies a choice among discrete actions
  simple_q: *q_learning
  qrdqn: *q_learning
  iqn: *q_learning
  rainbow: *q_learning
  r2d2: {<<: *q_learning, buffer: [uniform, prioritized], why: {<<: *q_reasons, buffer: it replays sequences within episodes}}
  pqn:
    <<: *q_learning
    net: [auto, resnet]
    buffer: []
    why: {<<: *q_reasons, net: it learns from single steps, buffer: it learns only from its latest rollout}
  td3: &deterministic
    actions: [box]
    net: *any_net
    actor: [deterministic]
    exploration: [gaussian, ou, gsde, ou_ladder]
    critic: *any_critic
    measure: *any_measure
    buffer: *any_buffer
    collector: *one_learner
    why: &deterministic_reasons
      measure: *per_state
      net: *no_world_model
      buffer: *steps_alone
      collector: *alone
      actions: it follows the critic's gradient with respect to the action
      actor: it learns one action for each state
      exploration: it adds noise to a continuous action
  ddpg: *deterministic
  sac: &soft
    actions: [box, discrete]
    net: *any_net
    actor: [stochastic]
    exploration: [gaussian, gsde, softmax]
    critic: *any_critic
    measure: *with_episodes
    buffer: *any_buffer
    collector: *one_learner
    why: &soft_reasons
      net: *no_world_model
      buffer: *steps_alone
      collector: *alone
      actions: its critic takes either a continuous action or one choice
      actor: the entropy term needs the probability of each action
      exploration: the entropy term needs the probability of each action
  rnnsac: {<<: *soft, buffer: [uniform, prioritized], why: {<<: *soft_reasons, buffer: it replays sequences within episodes}}
  crossq: &joint_batch
    <<: *soft
    actions: [box]
    net: [auto, resnet]
    exploration: [gaussian]
    why: {<<: *soft_reasons, actions: its critics' batch holds the next actions, net: &batch_statistics it normalises batches of single steps, exploration: *batch_statistics}
  xqc: *joint_batch
  tqc:
    <<: *soft
    critic: [quantile, implicit, categorical]
    why: {<<: *soft_reasons, critic: it truncates a distribution of returns}
  a3c: &asynchronous
    <<: *on_policy
    collector: &apart [ray, inline]
    why: &asynchronous_reasons
      <<: *on_policy_reasons
      collector: &needs_workers its actors run apart from its learner
  impala: &vtrace
    <<: *asynchronous
    critic: [scalar]
    measure: [mean]
    why: {<<: *asynchronous_reasons, critic: &expected V-trace corrects expected values, measure: *expected}
  appo: *vtrace
  apex:
    <<: *q_learning
    measure: *any_measure
    buffer: [prioritized]
    collector: *apart
    why: {<<: *q_reasons, collector: *needs_workers, buffer: &ranked its actors compute priorities}
  apex_ddpg:
    <<: *deterministic
    buffer: [prioritized]
    collector: *apart
    why: {<<: *deterministic_reasons, collector: *needs_workers, buffer: *ranked}
  ddppo:
    <<: *on_policy
    collector: [ranks]
    why: {<<: *on_policy_reasons, collector: each of its processes also learns}
  es: &evolution
    actions: *any_action
    net: [auto]
    actor: [stochastic, deterministic]
    exploration: [none]
    critic: []
    measure: []
    buffer: []
    collector: *one_learner
    why:
      net: the population acts as one batch, which a recurrent cell cannot
      actor: &returns_only it learns from whole returns alone
      exploration: it explores by perturbing weights
      critic: *returns_only
      measure: *returns_only
      buffer: *returns_only
      collector: *alone
  ars: *evolution
  bc: &cloning
    actions: *any_action
    net: *any_net
    actor: [stochastic]
    exploration: [gaussian, softmax]
    critic: []
    measure: []
    buffer: []
    collector: [local]
    why: &cloning_reasons
      net: *no_world_model
      actor: &likelihood it needs the probability of each logged action
      exploration: *likelihood
      critic: &no_values it learns no values
      measure: *no_values
      buffer: its data is the whole dataset
      collector: it collects nothing
  marwil:
    <<: *cloning
    net: [auto]
    critic: [scalar]
    why: {<<: *cloning_reasons, net: it values each observation alone, critic: &logged_returns it compares logged returns with their mean, measure: *logged_returns}
  crr: &offline_critics
    <<: *cloning
    actions: [box, discrete]
    critic: *any_critic
    measure: [mean, var, cvar, wang]
    why: {<<: *cloning_reasons, actions: its critic takes either a continuous action or one choice, measure: the logs hold no risk level}
  cql: *offline_critics
  iql:
    <<: *offline_critics
    critic: [scalar]
    measure: [mean]
    why: {<<: *cloning_reasons, actions: its critic takes either a continuous action or one choice, critic: &expectile it learns an expectile of expected values, measure: *expectile}
  dt:
    <<: *cloning
    net: [auto]
    actor: [transformer]
    exploration: [none]
    why: {<<: *cloning_reasons, net: &transformer it is a transformer, actor: *transformer, exploration: it never explores}
  bandit_linucb: &bandit
    actions: [discrete]
    net: [auto]
    actor: [linear, shared_linear]
    exploration: [ucb, thompson, epsilon, softmax]
    critic: []
    measure: []
    buffer: []
    collector: *one_learner
    why: {actions: it pulls one arm, net: &ridge it is a ridge regression, actor: *ridge, exploration: *ridge, critic: *ridge, measure: *ridge, buffer: *ridge, collector: *alone}
  bandit_lints: *bandit
  slate_q:
    actions: [discrete, multi_discrete]
    net: [auto]
    actor: [slate]
    exploration: [epsilon_slate]
    critic: []
    measure: []
    buffer: &no_goals [uniform, prioritized]
    collector: *one_learner
    why: {actions: &slates it chooses a slate of items, net: &items its actor values each item, actor: *items, exploration: *slates, critic: *items, measure: *items, buffer: *steps_alone, collector: *alone}
  qmix:
    actions: [discrete, multi_discrete]
    net: *any_net
    actor: [team]
    exploration: [epsilon, softmax]
    critic: []
    measure: []
    buffer: [episodes, uniform, prioritized]
    collector: *one_learner
    why: {<<: *q_reasons, actor: &each_alone each agent acts on what it sees, critic: &mixed its mixer values the team, measure: *mixed}
  maddpg:
    actions: *any_action
    net: [auto]
    actor: [team]
    exploration: [gaussian, softmax]
    critic: [scalar, quantile]
    measure: [mean, var, cvar, wang]
    buffer: *no_goals
    collector: *one_learner
    why:
      net: it replays single steps
      actor: *each_alone
      exploration: it adds noise to continuous actions and draws discrete ones
      critic: it has one plain critic for each agent
      measure: its agents are not told a risk level
      buffer: *steps_alone
      collector: *alone
  alpha_zero: &searching
    actions: [discrete]
    net: [auto, resnet]
    actor: [policy_value, chess]
    exploration: [softmax]
    critic: []
    measure: []
    buffer: []
    collector: *one_learner
    why: &searching_reasons
      actions: it searches a tree of moves
      net: &positions it judges each position by itself
      actor: &guide search needs logits and a value from one network
      exploration: it explores within its search
      critic: *guide
      measure: *guide
      buffer: it keeps positions, up to algo.capacity
      collector: *alone
  leela_chess_zero:
    <<: *searching
    net: [resnet]
    actor: [chess]
    why: {<<: *searching_reasons, net: &chess_net it is alpha_zero with a network for chess, actor: *chess_net}
  alpha_star:
    actions: [discrete]
    net: [auto, resnet]
    actor: [stochastic]
    exploration: [softmax]
    critic: [scalar]
    measure: [mean]
    buffer: []
    collector: [local]
    why: {<<: *on_policy_reasons, actions: it plays turn-based games, net: *positions, critic: *expected, measure: *expected, collector: its members take turns in one process}
  dreamer: &dreaming
    actions: [box]
    net: [rssm, rssm_xs, rssm_s, rssm_m, rssm_l, rssm_xl]
    actor: [latent]
    exploration: [gaussian]
    critic: [scalar, categorical]
    measure: []
    buffer: *no_goals
    collector: *one_learner
    why: &dreaming_reasons
      actions: its gradient flows through the action
      net: &dreams it acts on the state of a world model
      actor: *dreams
      exploration: it draws each imagined action afresh
      critic: &head its reward model is of the critic's kind, a mean or two-hot
      measure: it maximises the mean of imagined returns
      buffer: *steps_alone
      collector: *alone
  dreamer_v3:
    <<: *dreaming
    actions: [box, discrete, multi_discrete]
    exploration: [gaussian, softmax]
    critic: [categorical]
    why: {<<: *dreaming_reasons, actions: it has one gradient estimator for each kind, critic: its critic and its reward model are two-hot}
  maml: &meta
    actions: *any_action
    net: [auto]
    actor: [stochastic]
    exploration: [gaussian, softmax]
    critic: []
    measure: []
    buffer: []
    collector: [local]
    why:
      <<: *on_policy_reasons
      net: its tasks act as one batch, which a recurrent cell cannot
      exploration: it needs the probability of each action, and holds no noise
      critic: &baseline it fits a linear baseline to each rollout
      measure: *baseline
      collector: it adapts between rollouts; env.workers spreads the copies
  mbmpo: *meta
  random:
    actions: *any_action
    net: [auto]
    actor: [stochastic]
    exploration: [uniform]
    critic: []
    measure: []
    buffer: []
    collector: *one_learner
    why: {collector: *alone, net: &idle it learns nothing, actor: *idle, exploration: *idle, critic: *idle, measure: *idle, buffer: *idle}
