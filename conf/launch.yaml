# Hydra's own settings, for train.yaml and for the configs that a search writes.
defaults: [_self_, {override hydra/job_logging: none}]
hydra:
  output_subdir: null
  hydra_logging:
    root: {level: WARNING}
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S-%f}_${algo.name}_${env.name}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S-%f}_sweep
