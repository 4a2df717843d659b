# Acts on the state of a world model, which sets its size.
_target_: manyhead.pieces.latent.LatentActor
name: latent
