"""Steady-state speed, with the contestants taking turns."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.contestant import REPLY
from benchmarks.floor import floor_speed
from benchmarks.workloads import WORKLOADS

ROOT = Path(__file__).parents[1]
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
THREADS = sorted({1, min(4, os.cpu_count() or 1)})
ROUNDS = 3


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
        )

    def seconds(self) -> float:
        assert self.process.stdout is not None
        for line in self.process.stdout:
            if line.startswith(REPLY):
                return float(line.removeprefix(REPLY))
        raise RuntimeError(f"{self.process.args!r} ended early.")

    def speed(self) -> float:
        print(file=self.process.stdin, flush=True)
        return self.steps / self.seconds()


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
    yield "| Workload | manyhead | SB3 | SBX | × SB3 (target) | × SBX (target) | Floor | Of floor |"
    yield "|---|--:|--:|--:|--:|--:|--:|--:|"
    for name, workload in WORKLOADS.items():
        libraries = ("manyhead", "stable_baselines3", "sbx")
        speeds = iter(
            medians([Contestant(lib, name, n, *more) for lib in libraries for n in THREADS])
        )
        best = [max((next(speeds), threads) for threads in THREADS) for _ in libraries]
        ours, floor = best[0][0], floor_speed(workload, best[0][1])
        pairs = zip(best[1:], workload.targets, strict=True)
        cells = [f"{speed:,.0f} ({threads})" for speed, threads in best]
        cells += [f"{ours / speed:.1f} ({target:g})" for (speed, _), target in pairs]
        yield f"| {name} | {' | '.join(cells)} | {floor:,.0f} | {ours / floor:.0%} |"


def precision_speed() -> Iterator[str]:
    yield from ("| Workload | Steps/s by default | In float32 | Ratio |", "|---|--:|--:|--:|")
    for name in ("SAC, Pendulum", "DQN, CartPole"):
        variants = ((), ("precision=float32",))
        auto, full = medians([Contestant("manyhead", name, THREADS[-1], *v) for v in variants])
        yield f"| {name} | {auto:,.0f} | {full:,.0f} | {auto / full:.2f} |"


def quantile_speed() -> Iterator[str]:
    variants = {"PPO": (), "DPPO, 200 quantiles": ("algo=dppo", "critic.quantile_count=200")}
    speeds = medians([Contestant("manyhead", "PPO, HalfCheetah", 1, *v) for v in variants.values()])
    yield from ("| On the HalfCheetah workload | Steps/s | Of PPO |", "|---|--:|--:|")
    for name, speed in zip(variants, speeds, strict=True):
        yield f"| {name} | {speed:,.0f} | {speed / speeds[0]:.2f} |"
