# @package _global_
# Any Atari game by its ROM's name: env.id=ms_pacman. The atari extra.
env:
  _target_: manyhead.envs.backends.atari.AtariMaker
  name: gym
  stacked_frames: 4
  reward_clip: 1  # in training only, like life_loss
  life_loss: true
  threads: 1
eval: {episodes: 10, max_steps: 27_000}
