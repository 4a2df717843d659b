# @package _global_
# Any Gymnasium environment: env.id=Id-v0, module:Id-v0 or module:Class.
env: {name: gym}
