"""Faults that show only with a service, a GPU or a large file, held as far as a CPU can."""

import time
from types import SimpleNamespace

import gymnasium as gym
import minari
import numpy as np
import torch
from minari.data_collector import EpisodeBuffer
from support import build, run

from manyhead.run.callbacks.progress import Progress
from manyhead.run.loggers.wandb import Wandb


def test_wandb_takes_returns_that_differ_by_rounding_and_repeats_no_row_after_a_resume():
    import wandb

    logger, sent = Wandb.__new__(Wandb), []
    logger.wandb, logger.run, logger.sent_until = wandb, SimpleNamespace(log=sent.append), 100
    logger.row({"env_steps": 100})
    logger.histogram("returns", np.array([0.3, 0.1 + 0.2]), 200)
    assert [values["env_steps"] for values in sent] == [200]
    assert sum(sent[0]["returns"].histogram) == 2


def test_the_time_left_leaves_compiling_out(capsys):
    progress = Progress("run", 0, 2000, quiet=False)
    progress.began = time.monotonic() - 3610
    progress.leave_out(3600)
    progress.show({"env_steps": 1000, "eval/return_mean": 0.0})
    assert "00:10 left" in capsys.readouterr().out


def test_a_key_sets_the_deterministic_flags(tmp_path):
    try:
        run(tmp_path, "algo=a2c trainer.deterministic=true")
        assert torch.are_deterministic_algorithms_enabled()
    finally:
        torch.use_deterministic_algorithms(False)


def test_a_dataset_in_arrow_storage_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env, ends = gym.make("CartPole-v1"), [False, True]
    steps = {"actions": [0, 1], "rewards": [1.0, 1.0], "terminations": ends, "truncations": ends}
    episode = EpisodeBuffer(observations=np.zeros((3, 4), np.float32), **steps)
    minari.create_dataset_from_buffers("arrow-v0", [episode], env, data_format="arrow")
    assert build("algo=bc dataset=arrow-v0").replay.ring.is_step.sum() == 2
