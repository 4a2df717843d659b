# What each config key means. Its type and default are read from the source. "KEY in A B" applies
# to those options alone. The site does not build if a key has no entry, or an entry has no key.
seed: It fixes every random number of the run.
steps: The budget, in environment steps over all copies. The last iteration may pass it.
threads: The threads that torch may use. With 1, runs can share a machine. `auto` takes up to 4 where the updates are large enough to gain.
compile: Whether to compile acting and updates. `auto` does so if the run is long enough to repay it.
precision: The type of large matrix products in updates that are compiled on a CPU. `auto` is bfloat16 where the processor has it.
start_from: A run or a checkpoint whose policy this run begins with.
critic_warmup: The steps for which the actor of `start_from` is frozen. `auto` waits while a new critic catches up.
clip_actions: Whether logged actions outside the action space are clipped. Otherwise they are refused.
compiled_for: The run sets this to the device for which `compile=auto` decided.
eval.every: The environment steps between evaluations. 0 is only at the end, and `auto` is a tenth of the run.
eval.episodes: The episodes in an evaluation. `auto` is 20, or from 5 to 20 if the time limit is over 500 steps. Under a risk measure it is enough for 20 in the tail. 0 turns evaluation off.
eval.count: The copies that evaluate. `auto` follows `env.count`.
eval.max_steps: An evaluation episode is cut off after this many steps, and the run says so.
eval.deterministic: Whether evaluation takes the best action, without exploration.
eval.metric: The metric that picks `best.ckpt`, such as `info/is_success`. With a leading minus, lower is better.
eval.kwargs: Keys that replace those of `env.kwargs` in evaluation.
eval.wrappers: A list that replaces `env.wrappers` in evaluation.
checkpoint.every: The environment steps between checkpoints. 0 is only at the end, and `auto` is a tenth of the run.
log.every: The environment steps between rows of metrics. 0 is only at the end, and `auto` gives 200 rows.
trainer.accelerator: The device. `auto` takes a GPU if there is one and the work is large enough.
trainer.devices: 1, or `[INDEX]` to choose a GPU.
trainer.deterministic: Whether a GPU run repeats and resumes bit for bit, at some cost in speed.
stop.at: The run finishes once `eval.metric` is this good.
stop.minutes: The run saves and stops after this long, and can be resumed.

search.trials: The trials in the whole study, however often it is resumed.
search.seeds: The seeds of each trial. Its score is the mean of theirs.
search.objective: What is maximised. It is the `mean`, `iqm` or `cvar` of the final returns, or a metric.
search.level: The fraction of episodes in the `cvar` objective.
search.prune: Whether to stop a trial whose best evaluation is below the median of complete trials.
search.prune_after_trials: No trial is pruned until this many are complete.
search.prune_after_evaluations: A trial is not pruned in its first evaluations.
search.max_seconds: A trial is pruned if one of its seeds trains for longer.
search.storage: An Optuna storage URL. By default it is `study.db` in the sweep's folder.
search.study: The study's name in the storage.
search.space: Each key to search, with its sweep in Hydra's syntax. Null takes a key out.
search.trial: The sweeper sets this to the trial's number.

env.id: A Gymnasium id, or `module:name` of a class or function that makes the environment.
env.count: The copies that step together.
env.kwargs: The arguments of the environment's constructor.
env.wrappers: Wrappers, innermost first. Each is a dotted class name, or a mapping with `_target_` and arguments.
env.backend: How the copies step. `copies` are ordinary environments, `vector` is the id's own vector environment, and `batched` is our arrays for classic control.
env.workers: The subprocesses that share the copies; 0 steps them in the run's process. For envpool, its threads.
env.timeout: The seconds to wait for a worker's step.
env.privileged: The keys of a Dict observation that only critics see.
env.action_bounds: "`[LOW,HIGH]` for continuous actions that have no bounds."
env.reward_clip: The largest size of a reward that is learned from. Reported returns are not clipped.
env.restore: Whether resuming replays the episode's actions. Set it to false for real hardware.
env.stacked_frames: The number of frames that are stacked along an image's first axis, so that replay stores each once.
env.ignored: The keys of a Dict observation to leave out.
env.autoreset: How a vector environment resets, if its metadata does not say.
env.randomize: Attributes to draw before each episode, each with `[LOW,HIGH]`.
env.show_draws: Which network sees the draws of `env.randomize`.
env.curriculum: Attributes to move during the run, each with `[START,END]` or a schedule.
env.life_loss: Whether a lost life counts as the end of an episode in training.
env.threads: The threads of the Atari emulator.
env.global_state: Whether critics and mixers see the environment's `state()`, if it has one.
env.show_all: Whether the actor sees every observation group, and not only `policy`.
env.path: The CSV file.
env.label: The column that names the one arm that pays 1.
env.arms: The values of the label column. By default they are those in the file.
env.rewards: In place of a label, one column of rewards for each arm.
env.features: The columns that the policy sees. By default they are all the others.
env.separator: The character between columns, or `tab`.
env.decimal: The character before a number's decimals.
env.encoding: The file's text encoding.

algo.steps_per_env: The steps that each copy takes in one iteration.
algo.steps_per_env in es ars: The steps of the longest episode.
algo.learning_rate: The optimiser's rate.
algo.learning_rate in dreamer dreamer_v3: The rate of the world model.
algo.schedule: How the rate changes. `linear` lowers it to 0 at the end; `adaptive`, where offered, keeps the divergence near `target_kl`.
algo.gamma: The discount of each step.
algo.gamma in alpha_zero leela_chess_zero: The discount of each ply. Below 1, a quick win is worth more.
algo.gae_lambda: λ of the advantages. A lower one trusts the critic more, and has less noise.
algo.value_lambda: λ of the critic's targets. Null follows `gae_lambda`.
algo.value_lambda in pqn: λ of the Q(λ) targets.
algo.advantage: How a risk measure enters the advantage. `influence` follows its gradient, and `published` runs GAE on measured values.
algo.normalize_advantage: Whether each rollout's advantages are standardised.
algo.scale_rewards: Whether rewards are divided by the root mean square of the return.
algo.entropy_coeff: The weight of the entropy bonus.
algo.entropy_coeff in sac tqc rnnsac crossq xqc cql: The temperature α, or its first value if it is learned.
algo.value_coeff: The weight of the critic's loss.
algo.gradient_clip: The largest norm of a gradient. Null does not clip.
algo.epochs: The passes over each rollout. In PPO, auto makes from 2 to 10, and fewer where a few steps hold most of the advantage.
algo.epochs in trpo: The critic's passes over each rollout.
algo.batch_count: The minibatches in an epoch.
algo.clip_ratio: How far the probability ratio may move from 1 before it gives no gradient.
algo.target_kl: The divergence at which the adaptive schedule and the KL penalty aim.
algo.target_kl in trpo: The largest divergence of one step.
algo.kl_penalty: The first weight of the adaptive KL penalty. 0 turns it off.
algo.value_clip: How far a value may move in one iteration, in units of the scaled return. Null does not clip.
algo.bounds_coeff: The weight of a penalty on a mean that lies outside the action's range.
algo.conjugate_steps: The steps of the conjugate-gradient solver.
algo.damping: It is added to the diagonal of the Fisher matrix.
algo.target_every_iterations: The iterations between copies to the target policy.
algo.batch_size: The steps in one update. With memory, it counts sequences.
algo.batch_size in alpha_zero leela_chess_zero: The positions in one update.
algo.updates: The updates in each iteration.
algo.warmup: The environment steps before the first update.
algo.warmup_actions: Whether the warm-up acts at random, or explores with the policy.
algo.n_step: The rewards that a target sums before it trusts the critic.
algo.reward_scale: A factor on rewards. `auto` follows the rewards that have been seen.
algo.tau: The fraction of the way that a target network moves towards its source. 1 copies it.
algo.target_every_updates: The updates between two moves of the target networks.
algo.burn_in: With memory, the steps before a sequence that only warm the memory up.
algo.priority_max_share: With memory and priorities, the weight of a sequence's largest error beside its mean error.
algo.double_q: Whether the online network chooses the next action that the target network values.
algo.value_rescaling: Whether the critic predicts a squashed return, about its square root.
algo.adam_epsilon: What Adam adds to its denominator.
algo.critic_count: The number of critics.
algo.critic_learning_rate: The critic's rate. Where null is allowed, it follows `learning_rate`.
algo.dropped_quantiles: The highest quantiles of each critic that targets leave out. 0 takes the lowest critic instead.
algo.actor_every_updates: The critic's updates for each one of the actor.
algo.target_noise: The spread of the noise on the target's action.
algo.target_noise_clip: The largest size of that noise.
algo.learn_entropy_coeff: Whether α is adjusted to reach `target_entropy`.
algo.entropy_learning_rate: The rate of α. Null follows `learning_rate`.
algo.target_entropy: The entropy at which α aims. `auto` is minus the action's size, and `half` is half of that, which explores more. For a choice, both are half of its largest entropy.
algo.adam_beta1: The decay of Adam's first moment.
algo.noise_std: The spread of the noise on the weights.
algo.top_share: The fraction of the directions, the best ones, that are used.
algo.survival_bonus: It is subtracted from each reward in training. Hopper pays 1 for surviving, and Humanoid 5.
algo.weight_decay: The weight of a penalty on the squares of the network's weights.
algo.penalty_weight: The weight of the penalty on the values of actions that the logs do not have.
algo.lagrange_threshold: A factor on the penalty is learned, to hold the gap in value here. With null the weight is fixed, and `auto` chooses by the kind of action.
algo.action_samples: The continuous actions that are drawn to estimate an expectation.
algo.importance_sampling: Whether the drawn actions are weighted by their density. Otherwise the logged action joins them.
algo.cloning_updates: The first updates, in which the actor only clones the logs.
algo.weighting: How a logged action's weight follows from its advantage.
algo.temperature: The scale of the exponential weights, in units of return.
algo.baseline: Whether an advantage is taken against the mean or the largest value of the policy's actions.
algo.max_weight: The largest weight of a logged action.
algo.beta: β of the weights exp(β × advantage / its root mean square). 0 is plain cloning.
algo.expectile: The expectile of the logged actions' values that the state value fits. 0.5 is their mean.
algo.mixer: How the agents' values are combined. `vdn` is their plain sum.
algo.mixer_width: The width of the mixing network.
algo.gumbel_temperature: The temperature of the relaxed discrete actions.
algo.output_penalty: The weight of a penalty on the squares of the actors' outputs, which keeps them from sticking.
algo.simulations: The simulations of the tree search for each move.
algo.c_puct: How much the search favours moves that it has seldom tried.
algo.noise_share: The weight of Dirichlet noise in the root's prior.
algo.noise_alpha: The concentration of that noise.
algo.sampled_plies: The plies at the start of a game that are drawn in proportion to their visits.
algo.rank_quantile: With one player, to win is to reach this quantile of recent returns.
algo.capacity: The positions that are kept.
algo.capacity in mbmpo: The real steps that are kept.
algo.reuse: The rows that are learned from for each new position.
algo.main_agents: The league's main agents.
algo.main_exploiters: The agents that train against the main agents.
algo.league_exploiters: The agents that train against the whole league.
algo.self_play_share: The fraction of a main agent's games that are self-play.
algo.pfsp_power: A snapshot is met in proportion to (1 − win rate) to this power.
algo.generations: The snapshots of a main agent in a run. An exploiter makes up to twice as many.
algo.win_threshold: The win rate at which an exploiter has done its job.
algo.table_games: The games that measure the payoff between two snapshots.
algo.actor_learning_rate: The actor's rate.
algo.horizon: The steps of an imagined rollout.
algo.start_every: Of the replayed steps, every n-th begins an imagined rollout.
algo.return_lambda: λ of the imagined returns.
algo.free_nats: The divergence between posterior and prior that costs nothing.
algo.kl_weight: The weight of that divergence.
algo.kl_weight in dreamer_v3: The weight of the divergence that trains the prior.
algo.representation_weight: The weight of the divergence that trains the posterior.
algo.observation_weight: The weight of the loss on reconstructed observations.
algo.slow_critic_weight: How strongly the critic is drawn to its own slow copy.
algo.inner_steps: The gradient steps that adapt to a task. 0 trains one policy on all tasks together.
algo.inner_learning_rate: The rate of those steps.
algo.inner_kl_penalty: The weight of a penalty that keeps the unadapted policy near the one that acted.
algo.first_order: Whether the inner gradient is treated as a constant.
algo.copies_per_task: The copies that share each task.
algo.model_count: The number of dynamics models.
algo.model_hidden: The widths of each model's layers.
algo.model_learning_rate: The models' rate.
algo.model_batch_size: The steps in one update of the models.
algo.model_epochs: The most passes over the real steps in an iteration.
algo.model_patience: Fitting stops after this many passes without a better validation error.
algo.meta_steps: The meta-updates in each iteration.
algo.rollout_count: The imagined rollouts in each model.

net.normalize: Whether vectors are standardised by their running mean and spread.
net.channels: Which axis of an image holds its channels. `auto` takes the shorter end.
net.clip: The largest size of a standardised value.
net.cell: The kind of recurrent layer.
net.size: The size of the recurrent state.
net.sequence_length: The steps through which gradients flow back.
net.previous_action: Whether the network sees its previous action. It is for Q-learning and QMIX.
net.previous_reward: Whether the network sees the previous reward. It is for Q-learning, and `predict` then needs `reward`.
net.blocks: The number of residual blocks.
net.filters: The filters of the first convolution. Each later one has twice as many.
net.filters in resnet: The filters of each convolution.
net.latent: The kind of the random part of the state.
net.latent_count: The number of random variables in the state.
net.classes: The classes of each categorical variable.
net.units: The width of the dense layers.
net.layers: The dense layers of the encoder, the decoder and the actor.
net.uniform_mix: The weight of a uniform distribution in categorical variables and discrete actions.
net.symlog: Whether vector observations are squashed by a signed logarithm.
actor.hidden: The widths of the hidden layers.
actor.hidden in chess: The widths of the value's hidden layers.
actor.activation: The activation after each hidden layer.
actor.body: A module of your own in place of the hidden layers. Set `+actor.body._target_`.
actor.share: Whether agents with equal spaces use one network, which is told which of them it serves.
actor.ridge: The weight of the ridge regression's penalty.
actor.context: The steps that the transformer sees.
actor.size: The width of the transformer.
actor.layers: The transformer's blocks.
actor.heads: The attention heads of each block.
actor.longest_episode: Later steps share the embedding of time with this one.
actor.target_return: The return to aim at. Null is the best in the data.
critic.hidden: The widths of the hidden layers.
critic.activation: The activation after each hidden layer.
critic.body: A module of your own in place of the hidden layers. Set `+critic.body._target_`.
critic.dueling: Whether value and advantage have separate streams, where there are discrete actions to value.
critic.loss: The loss. [Pieces](../pieces.md#quantile-losses) compares those of quantiles.
critic.kappa: The error at which the Huber loss turns linear.
critic.quantile_count: The number of quantiles.
critic.quantile_count in implicit: The number of levels τ in the loss.
critic.taus: Whether the τ of the loss are drawn, or are the midpoints of equal bins.
critic.target_count: The number of τ in a target.
critic.target_taus: How the τ of targets are chosen.
critic.acting_count: The number of τ in acting. On-policy algorithms make their targets from these.
critic.acting_taus: How the τ of acting are chosen.
critic.feature_layers: How many of the hidden layers come before τ enters.
critic.cosine_count: The cosines that embed τ.
critic.atom_count: The number of fixed returns.
critic.low: The lowest of them.
critic.high: The highest of them.
critic.spacing: How they are spread. `symlog` is dense near 0.
measure.level: The fraction of the returns that lies in the tail.
measure.beta: The distortion. It is cautious above 0, and seeks risk below.
measure.train_range: If set, the range from which each training episode draws its level or β. The policy is shown the draw.
exploration.start: The first ε.
exploration.end: The last ε.
exploration.decay_steps: The environment steps over which ε falls.
exploration.max_hold: The most steps for which a random action is repeated.
exploration.base: The first worker's noise.
exploration.power: The last worker's noise is `base` to the power 1 + `power`.
exploration.std: The first spread, where an action's range is −1 to 1.
exploration.std in ou ou_ladder: The spread of each step's change, where an action's range is −1 to 1.
exploration.std in noisy: The first spread of the weights' noise, over the root of a layer's inputs.
exploration.theta: The pull of the noise back towards 0.
exploration.state_dependent: Whether the actor predicts the spread.
exploration.squash: Whether actions pass through tanh. Otherwise they are clipped to their bounds.
exploration.min_log_std: The lowest logarithm of the spread.
exploration.max_log_std: The highest logarithm of the spread.
exploration.tanh_epsilon: It keeps the density of a squashed action finite.
exploration.log_std_init: The first logarithm of the noise's scale.
exploration.sample_period: The steps for which one noise matrix holds.
exploration.full_std: Whether each feature has a scale for each action, and not one for all.
exploration.expln: Whether the scale grows only logarithmically above 1.
exploration.learn_features: Whether the spread's gradient reaches the actor's layers.
exploration.clip_mean: The largest size of the mean before squashing. Null does not clip.
exploration.temperature: It divides the scores before the softmax.
exploration.scale: The size of the allowance for uncertainty, in units of reward. 0 is greedy.
buffer.capacity: The rows that are kept. Each step takes one, and each episode a few more.
buffer.device: Where observations and actions are kept.
buffer.demonstrations: A Minari dataset to mix into every batch.
buffer.demonstration_fraction: The fraction of each batch that comes from it.
buffer.goals: The goals in hindsight for each real one.
buffer.alpha: A step is drawn in proportion to its error to this power.
buffer.beta: The first power of the weight that corrects for that.
buffer.final_beta: The last such power.
buffer.anneal_steps: The environment steps over which β moves. Null follows `steps`.
buffer.normalize: Whether weights are divided by the largest in the batch, or in all of the buffer.
collector.workers: The workers, each with `env.count` copies.
collector.workers in ranks: The processes that learn together. The run's own is one of them.
collector.order: The order in which the workers' data is used. See [Beyond one process](../distributed.md).
collector.max_failures: The failures of one worker in a row after which the run saves and ends.
collector.timeout: The seconds after which a worker that has not answered counts as hung.
collector.address: "`HOST:PORT` of a Ray cluster's head, or `auto`. Null starts a local one."
collector.cpus: The cores that Ray sets aside for each worker.
constraint.key: The key of `info` that holds the cost, or a list of keys.
constraint.limit: The limit on its sum over an episode, or a list with one for each key.
constraint.measure: Whether the limit is on the mean of all episodes, or of the costliest.
constraint.level: With `cvar`, the fraction of episodes. Null is 0.1.
constraint.proportional_gain: The controller's response to the present error, which is a fraction of the cost or the limit.
constraint.integral_gain: Its response to the error summed over time, which is a fraction of `steps`.
constraint.derivative_gain: Its response to a rise of the cost.
bonus.coeff: The bonus's first size, against the root mean square of the task's rewards.
bonus.fade: The fraction of `steps` over which it falls to 0.
bonus.weights: The keys of `info` that are added to the reward at first, each with its weight.
bonus.size: The width of the two networks' layers.
bonus.learning_rate: The rate of the network that predicts.
symmetry.mirror: "`module:function`, from batches of observations and actions to their mirror images."
symmetry.augment: Whether to learn from the mirrored steps too.
symmetry.coeff: The weight of a loss that makes the policy itself symmetric.
optimizer.name: A class of `torch.optim`.
optimizer.kwargs: Its other arguments, such as `momentum`.
optimizer.weight_decay: Each weight times this is added to its gradient.
optimizer.weight_decay in adamw: Each step shrinks the weights by this times the rate.
optimizer.weight_decay in torch: The class's own weight decay. Null keeps its default.
logger.project: The wandb project.
logger.entity: The wandb team or user.
logger.group: The wandb group. In a sweep, null is the sweep's folder.
logger.tags: The run's wandb tags.
logger.run_id: The wandb run. Null makes a new one, which a resumed run keeps.
logger.videos: Whether to film an episode at each evaluation. It needs the `video` extra.
logger.checkpoints: Whether to upload checkpoints as artifacts.
logger.timeout: The seconds to wait for the server before logging offline.
