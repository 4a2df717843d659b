# The mean of the worst fraction `level` of whole episodes' returns.
_target_: manyhead.pieces.measures.EpisodeCVaR
name: episode_cvar
level: 0.25
