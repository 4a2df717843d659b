# Weights & Biases; offline if there is no login.
_target_: manyhead.run.loggers.wandb.Wandb
name: wandb
project: manyhead
entity: null
group: null  # in a multirun, the sweep's folder
tags: []
run_id: null  # a new one, which a resumed run keeps
videos: true  # one episode at each evaluation; the video extra
checkpoints: false  # upload them as artifacts
timeout: 20  # seconds to wait for the server before going offline
