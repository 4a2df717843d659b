# @package _global_
defaults: [_self_, /tuned/ppo/pendulum]
critic: {quantile_count: 20}
