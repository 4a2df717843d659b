# @package _global_
# PPO's sizes, rates, layers and memory.
defaults: [custom, _self_]
search:
  space:
    net: choice(auto, lstm)
    actor.hidden: &layers choice([64, 64], [256, 256], [512, 256, 128])
    critic.hidden: *layers
    actor.activation: choice(relu, tanh)
    critic.activation: choice(relu, tanh)
    exploration.std: interval(0.05, 1.0)
    env.count: choice(1, 8, 16, 32, 64, 128, 256, 512)
    algo.steps_per_env: choice(8, 16, 32, 64, 128, 256, 512, 1024, 2048)
    algo.batch_count: range(1, 21)
    algo.clip_ratio: choice(0.1, 0.2, 0.3, 0.4)
    algo.entropy_coeff: tag(log, interval(1e-8, 0.1))
    algo.gae_lambda: choice(0.8, 0.9, 0.92, 0.95, 0.98, 0.99, 1.0)
    algo.gamma: interval(0.95, 0.999)
    algo.gradient_clip: choice(0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 2.0, 5.0)
    # The adaptive schedule keeps to this range too, so a larger first rate would mean nothing.
    algo.learning_rate: tag(log, interval(1e-5, 1e-2))
    algo.schedule: choice(adaptive, linear)
    algo.target_kl: tag(log, interval(0.01, 0.3))
    algo.value_coeff: interval(0.0, 1.0)
