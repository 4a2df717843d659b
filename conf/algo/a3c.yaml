# @package _global_
# Asynchronous actor-critic: workers send gradients.
defaults: [a2c, _self_, {override /collector: ray}]
collector: {order: arrival}
algo: {_target_: manyhead.algos.actor_learner.a3c.A3C, name: a3c}
