# Whole episodes, in pieces of net.sequence_length where they are longer.
defaults: [uniform, _self_]
_target_: manyhead.buffers.episodes.EpisodeReplay
name: episodes
