"""Measures of whole processes: time to a solved task, peak memory, and growth with length."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.race import PEERS_PYTHON, ROOT
from proofs.digests import derived_seeds
from proofs.judge import Return


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak resident size


def measure(*command: Any) -> Cost:
    with tempfile.TemporaryDirectory() as cache:
        cold = os.environ | {"TORCHINDUCTOR_CACHE_DIR": cache, "MPLCONFIGDIR": cache}
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), env=cold, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed.")
        return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9)


def train(overrides: str, folder: str) -> Cost:
    return measure(sys.executable, ROOT / "train.py", *overrides.split(), f"hydra.run.dir={folder}")


def time_to_solved() -> Iterator[str]:
    seconds: dict[str, list[float]] = {"SB3": [], "ppo": [], "dppo": []}
    scores: dict[str, list[float]] = {"ppo": [], "dppo": []}
    for seed in derived_seeds("algo=dppo env=pendulum", 3):
        seconds["SB3"].append(
            measure(PEERS_PYTHON, ROOT / "benchmarks/zoo_pendulum.py", seed, 1).seconds
        )
        for algo in scores:
            with tempfile.TemporaryDirectory() as folder:
                seconds[algo].append(train(f"algo={algo} env=pendulum seed={seed}", folder).seconds)
                scores[algo].append(Return()(Path(folder), seed).score)
    theirs = statistics.median(seconds["SB3"])
    yield from ("| Pendulum | Seconds | Of SB3's (target) | Returns |", "|---|--:|--:|---|")
    yield f"| SB3 PPO, RL Zoo's settings | {theirs:.1f} | | |"
    for algo, target in (("ppo", 1 / 4), ("dppo", 1 / 3)):
        ours, returns = (
            statistics.median(seconds[algo]),
            ", ".join(f"{s:.0f}" for s in scores[algo]),
        )
        yield f"| `algo={algo}` | {ours:.1f} | {ours / theirs:.2f} ({target:.2f}) | {returns} |"


RUNS = {
    "PPO, 50,000 steps": "algo=ppo env=pendulum steps=5e4",
    "PPO, 500,000 steps": "algo=ppo env=pendulum steps=5e5",
    "DPPO, 200 quantiles, 512 × 2,048 steps in one minibatch": "algo=dppo env=pendulum steps=1 "
    "env.count=512 algo.steps_per_env=2048 algo.batch_count=1 algo.epochs=1 "
    "critic.quantile_count=200",
}


def memory_and_length() -> Iterator[str]:
    yield from ("| Run on Pendulum | Training seconds | Peak GB |", "|---|--:|--:|")
    for name, overrides in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            peak = train(overrides, folder).gigabytes
            seconds = json.loads((Path(folder) / "result.json").read_text())["seconds"]
        yield f"| {name} | {seconds:.1f} | {peak:.2f} |"
