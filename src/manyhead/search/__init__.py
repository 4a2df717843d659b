"""Hyperparameter studies, on Hydra's Optuna sweeper."""
