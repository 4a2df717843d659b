"""Steady-state speed, with the contestants taking turns."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.contestant import REPLY
from benchmarks.floor import floor_speed
from benchmarks.workloads import RSL_RL, WORKLOADS

ROOT = Path(__file__).parents[1]
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
THREADS = sorted({1, min(4, os.cpu_count() or 1)})
ROUNDS = 3
LEAST_SECONDS = 2.5  # of one contestant in one round
ITERATIONS = 75  # of `tensor_learning`


class Contestant:
    def __init__(self, library: str, workload: str, threads: int, *more: str) -> None:
        python = sys.executable if library == "manyhead" else PEERS_PYTHON
        self.threads, self.steps = threads, WORKLOADS[workload].timed_steps
        self.process = subprocess.Popen(
            [python, "-m", "benchmarks.contestant", library, workload, str(threads), *more],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        )

    def seconds(self) -> float:
        assert self.process.stdout is not None
        for line in self.process.stdout:
            if line.startswith(REPLY):
                seconds, self.latest_return = map(float, line.removeprefix(REPLY).split())
                return seconds
        raise RuntimeError(f"{self.process.args!r} ended early.")

    def speed(self) -> float:
        """Over several seconds, because a process that has been idle starts slowly."""
        times: list[float] = []
        while sum(times) < LEAST_SECONDS:
            print(file=self.process.stdin, flush=True)
            times.append(self.seconds())
        return self.steps * len(times) / sum(times)


def medians(contestants: Sequence[Contestant]) -> list[float]:
    """Steps per second of each, after two stretches that fill buffers and compile."""
    try:
        for contestant in contestants:
            print(file=contestant.process.stdin, flush=True)
        for contestant in 2 * list(contestants):
            contestant.seconds()
        rounds = [[contestant.speed() for contestant in contestants] for _ in range(ROUNDS)]
    finally:
        for contestant in contestants:
            contestant.process.communicate()
    return [statistics.median(speeds) for speeds in zip(*rounds, strict=True)]


def against_peers(more: Sequence[str] = ()) -> Iterator[str]:
    yield "| Workload | Settings | manyhead | Of floor | Peer | Its speed | Ratio | Target |"
    yield "|---|---|--:|--:|---|--:|--:|--:|"
    for name, workload in WORKLOADS.items():
        counts = {"manyhead": [1] if workload.is_small else THREADS}
        counts |= dict.fromkeys(workload.targets, THREADS)
        speeds = iter(
            medians([Contestant(lib, name, n, *more) for lib in counts for n in counts[lib]])
        )
        (ours, threads), *theirs = (max((next(speeds), n) for n in ns) for ns in counts.values())
        share = ours / floor_speed(workload, threads)
        cells = f"{name} | {workload.settings()} | {ours:,.0f} ({threads}) | {share:.0%}"
        for (peer, target), (speed, n) in zip(workload.targets.items(), theirs, strict=True):
            verdict = f"{target:g}" + ", **missed**" * (ours / speed < target)
            yield f"| {cells} | {peer} | {speed:,.0f} ({n}) | {ours / speed:.2f} | {verdict} |"
            cells = " |  |  | "


def tensor_learning() -> Iterator[str]:
    """Whether the speed on tensors costs any learning."""
    name, libraries = "PPO, tensor Pendulum", ("manyhead", RSL_RL)
    contestants = [Contestant(library, name, 1) for library in libraries]
    yield from (f"| Steps | {' | '.join(libraries)} |", "|--:|--:|--:|")
    for contestant in contestants:
        assert contestant.process.stdin is not None
        with contestant.process.stdin as requests:
            requests.write("\n" * (ITERATIONS - 1))
    for iteration in range(1, ITERATIONS + 1):
        for contestant in contestants:
            contestant.seconds()
        if iteration % 25 == 0:  # every copy has just ended an episode
            returns = " | ".join(f"{each.latest_return:,.0f}" for each in contestants)
            yield f"| {iteration * WORKLOADS[name].timed_steps:,} | {returns} |"


def precision_speed() -> Iterator[str]:
    yield from ("| Workload | Steps/s by default | In float32 | Ratio |", "|---|--:|--:|--:|")
    for name in ("SAC, Pendulum", "DQN, CartPole"):
        variants = (("precision=auto",), ())
        auto, full = medians([Contestant("manyhead", name, THREADS[-1], *v) for v in variants])
        yield f"| {name} | {auto:,.0f} | {full:,.0f} | {auto / full:.2f} |"


def quantile_speed() -> Iterator[str]:
    variants = {"PPO": (), "DPPO, 200 quantiles": ("algo=dppo", "critic.quantile_count=200")}
    speeds = medians([Contestant("manyhead", "PPO, HalfCheetah", 1, *v) for v in variants.values()])
    yield from ("| On the HalfCheetah workload | Steps/s | Of PPO |", "|---|--:|--:|")
    for name, speed in zip(variants, speeds, strict=True):
        yield f"| {name} | {speed:,.0f} | {speed / speeds[0]:.2f} |"
