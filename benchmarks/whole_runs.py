"""Measures of whole processes: peak memory, and growth with length."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.race import ROOT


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
