# Workers on Ray, which is started here unless `address` is given. The ray extra.
defaults: [inline, _self_]
_target_: manyhead.collect.distributed.ray_pool.RayPool
name: ray
address: null  # HOST:PORT of a cluster's head, or auto
cpus: 1  # that Ray sets aside for each worker
timeout: 300  # seconds for one shard of work, after which the worker counts as hung
