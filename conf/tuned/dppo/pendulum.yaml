# @package _global_
# Under the L1 loss, the many steps spent balancing would drown out the few of the swing-up.
defaults: [_self_, /tuned/ppo/pendulum]
critic: {loss: huber, quantile_count: 20}
