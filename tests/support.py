"""Ways to build and run small experiments."""

import csv
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from copy import deepcopy
from functools import cache, reduce
from pathlib import Path

import pytest
import torch
from hydra.core.override_parser.overrides_parser import OverridesParser

from manyhead.config.catalog import TYPED, fits, flattened
from manyhead.config.compose import compose, key_of
from manyhead.run.resuming import resume
from manyhead.run.training import Run, train
from manyhead.run.warm_start import adopt_shape, adopt_weights
from manyhead.storage.checkpoint import read_checkpoint
from manyhead.storage.folder import RunFolder

ROOT = Path(__file__).parents[1]
PARSER = OverridesParser.create()
LATER = r"seed|steps|compile|env\.(id|count|kwargs\.\w+)|(algo|actor|critic|net|measure|buffer|exploration|eval|log|checkpoint)\.[a-z]\w*"

# Applied wherever the config has the key and the test has not set it.
TINY = {
    "steps": 192,
    "compile": False,
    "env.count": 2,
    "eval.every": 0,
    "eval.episodes": 2,
    "eval.max_steps": 20,
    "checkpoint.every": 0,
    "actor.hidden": [8],
    "critic.hidden": [8, 8],
    "critic.quantile_count": 5,
    "net.size": 4,
    "net.sequence_length": 4,
    "buffer.capacity": 128,
    "algo.steps_per_env": 12,
    "algo.epochs": 2,
    "algo.batch_count": 2,
    "algo.batch_size": 8,
    "algo.updates": 3,
    "algo.warmup": 24,
    "algo.burn_in": 2,
    "collector.workers": 2,
    "demonstrations.expert": 1,
    "demonstrations.fading": 1,
    "algo.cloning_updates": 20,
    "algo.simulations": 4,
    "algo.copies_per_task": 1,
    "algo.horizon": 3,
    "algo.meta_steps": 1,
    "algo.rollout_count": 3,
    "algo.model_hidden": [8],
    "algo.model_epochs": 2,
    "net.units": 8,
    "net.latent_count": 3,
    "algo.table_games": 4,
    "algo.generations": 3,
    "actor.size": 8,
    "actor.context": 3,
    "algo.target_every_updates": 2,
    "algo.conjugate_steps": 3,
}


def split(overrides):
    return [part for item in overrides for part in item.split()]


@cache
def composed(*overrides):
    """Hydra takes longer than most tests do."""
    return compose(overrides)


def with_values(overrides):
    """As `composed`, but plain values are set afterwards, so that most calls are cache hits."""
    pairs = [item.partition("=")[::2] for item in overrides]
    values = {
        key: text for key, text in pairs if re.fullmatch(LATER, key) and not {*text} & {*"{$~/ "}
    }
    choices = [item for item in overrides if item.partition("=")[0] not in values]
    config = deepcopy(composed(*choices, *["env.id=any"] * ("env.id" in values)))
    present = flattened(config)
    for key, text in values.items():
        if key not in present and not key.startswith("env.kwargs."):
            return deepcopy(composed(*overrides))  # for Hydra to refuse
        *groups, name = key.split(".")
        reduce(dict.get, groups, config)[name] = PARSER.parse_override(f"{key}={text}").value()
    return config | {TYPED: list(map(key_of, overrides))}


def config_of(*overrides, tiny=True, env=None):
    overrides = split(overrides)
    typed = [key_of(item) for item in overrides]
    config = with_values(["tuned=none", *overrides]) if tiny else deepcopy(composed(*overrides))
    config["env"]["id"] = config["env"]["id"] if env is None else env
    present = flattened(config)
    for key, value in TINY.items():
        is_adopted = "start_from" in typed and key.endswith(("hidden", "net.size"))
        if tiny and key in present and key not in typed and not is_adopted:
            group, _, name = key.rpartition(".")
            (config[group] if group else config)[name] = value
    if tiny and "critic.quantile_count" in present.keys() - typed and "level" in config["measure"]:
        config["critic"]["quantile_count"] = 20  # enough for the tail of every built-in measure
    return config, typed


def run(folder, *overrides, tiny=True, listeners=(), callbacks=(), env=None):
    config, typed = config_of(*overrides, *["env=gym env.id=any"] * bool(env), tiny=tiny, env=env)
    return train(config, folder, typed, listeners, callbacks=callbacks)


def build(*overrides, tiny=True):
    """An algorithm, ready for `training_step`."""
    return build_from(*config_of(*overrides, tiny=tiny))


def build_from(config, typed):
    adopt_shape(config, typed)
    algorithm = Run(config, RunFolder("unused"), typed, (), ExitStack()).algorithm
    adopt_weights(config, algorithm)
    return algorithm


def iterate(algorithm, iterations):
    for _ in range(iterations):
        algorithm.training_step()
    return algorithm


def replayed(algorithm, count=8):
    _, window = next(algorithm.replay.windows(1, count, algorithm.device))
    return algorithm.replayed(*window)


def toy(name, **kwargs):
    return " ".join(
        ["env=gym", f"env.id=toys:{name}", *(f"env.kwargs.{k}={v}" for k, v in kwargs.items())]
    )


def robot(name, **kwargs):
    return toy(name, **kwargs).replace("toys:", "toy_robots:")


def assert_resumes(folder, *overrides):
    """Returns the result of the unbroken run."""
    whole = run(folder / "whole", *overrides, "checkpoint.every=72")
    with pytest.raises(Killed):
        run(folder / "broken", *overrides, "checkpoint.every=72", listeners=[kill_at(120)])
    resume(folder / "broken", quiet=True)
    assert_same_run(folder / "whole", folder / "broken")
    return whole


def env_for(algo, teacher="actor_critic"):
    if algo == "distill":
        return f"teacher={ROOT}/tests/fixtures/format_1/{teacher}"
    if algo in fits()["example"]:
        return f"env={fits()['example'][algo]}"
    return "env=pendulum" if "box" in fits()["algo"][algo]["actions"] else "env=cartpole"


def in_process(algo):
    """For an algorithm that needs workers: the same results as Ray's fixed order, without Ray."""
    needs_workers = fits()["algo"][algo]["collector"][0] == "ray"
    return "collector=inline collector.order=fixed" if needs_workers else ""


def rows_of(folder):
    with (Path(folder) / "metrics.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return [{k: v for k, v in row.items() if not k.startswith("time/")} for row in rows]


def assert_same(a, b, where=""):
    if isinstance(a, dict):
        assert a.keys() == b.keys(), where
        for key in a:
            assert_same(a[key], b[key], f"{where}/{key}")
    elif isinstance(a, list | tuple):
        assert len(a) == len(b), where
        for index, pair in enumerate(zip(a, b, strict=True)):
            assert_same(*pair, f"{where}/{index}")
    else:
        assert torch.equal(a, b) if torch.is_tensor(a) else a == b, where


def assert_same_run(a, b):
    assert_same(read_checkpoint(a)["state_dict"], read_checkpoint(b)["state_dict"])
    assert rows_of(a) == rows_of(b)


class Killed(BaseException):
    """Stands for kill -9: nothing catches it, and nothing is saved."""


def kill_at(steps):
    def listener(row, returns):
        if row["env_steps"] >= steps:
            raise Killed

    return listener


def start(*arguments, cwd, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")} | environment
    environment.pop("WANDB_SERVICE", None)  # or it would join that of an earlier test
    return subprocess.Popen(
        [sys.executable, "-m", "manyhead", *map(str, arguments)],
        cwd=cwd,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def command(*arguments, cwd, **environment):
    """The exit code and output of `manyhead ARGUMENTS` in a process of its own."""
    process = start(*arguments, cwd=cwd, **environment)
    output, _ = process.communicate(timeout=600)
    return process.returncode, output
