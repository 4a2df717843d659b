"""Measures of whole processes: peak memory, and growth with length."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.race import ROOT

# Linux starts a process's peak at its parent's. So a small process starts the run and reports it.
LAUNCHER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def peak_gigabytes(*arguments: str) -> float:
    """The peak resident size of Python with these arguments, with empty caches."""
    with tempfile.TemporaryDirectory() as cache:
        cold = os.environ | {"TORCHINDUCTOR_CACHE_DIR": cache, "MPLCONFIGDIR": cache}
        command = [sys.executable, "-c", LAUNCHER, sys.executable, *arguments]
        return int(subprocess.check_output(command, env=cold)) * 1024 / 1e9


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
            peak = peak_gigabytes(
                str(ROOT / "train.py"), *overrides.split(), f"hydra.run.dir={folder}"
            )
            seconds = json.loads((Path(folder) / "result.json").read_text())["seconds"]
        yield f"| {name} | {seconds:.1f} | {peak:.2f} |"
