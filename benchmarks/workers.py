"""How throughput grows with workers, and what a step costs the learner."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import gymnasium as gym

from benchmarks.floor import build
from manyhead.collect.distributed.wire import pack, unpack

SLEEP_SECONDS = 0.01
TIMED_SECONDS = 8


class Sleepy(gym.Wrapper):
    """CartPole that waits, as a slow simulator would, without using a core."""

    def __init__(self) -> None:
        super().__init__(gym.make("CartPole-v1"))

    def step(self, action: Any) -> Any:
        time.sleep(SLEEP_SECONDS)
        return self.env.step(action)


def throughput(workers: int) -> float:
    overrides = "algo=impala env=gym env.id=benchmarks.workers:Sleepy env.count=1 compile=false"
    with ExitStack() as stack:
        algorithm = build([*overrides.split(), f"collector.workers={workers}"], stack)
        heard: set[int] = set()
        while len(heard) < workers:
            algorithm.training_step()
            heard.add(algorithm.first_copy)
        for _ in range(2 * workers):  # shares that were waiting for the last worker to start
            algorithm.training_step()
        steps, started = algorithm.env_steps, time.perf_counter()
        while time.perf_counter() - started < TIMED_SECONDS:
            algorithm.training_step()
        return (algorithm.env_steps - steps) / (time.perf_counter() - started)


def worker_scaling() -> Iterator[str]:
    speeds = {workers: throughput(workers) for workers in (1, 8)}
    yield from ("| Workers | Steps/s | Times one worker |", "|--:|--:|--:|")
    for workers, speed in speeds.items():
        yield f"| {workers} | {speed:.0f} | {speed / speeds[1]:.1f} |"


def learner_costs() -> Iterator[str]:
    yield "| Algorithm | Bytes a step, in | Out | Learner µs a step | Workers that saturate it |"
    yield "|---|--:|--:|--:|--:|"
    for algo in ("a3c", "impala", "appo", "apex", "apex_ddpg", "es", "ars"):
        env, order = "pendulum" if algo == "apex_ddpg" else "cartpole", "fixed"
        order = "lockstep" if algo in ("es", "ars") else order
        overrides = f"algo={algo} env={env} collector=inline collector.order={order} compile=false"
        with ExitStack() as stack:
            algorithm = build([*overrides.split(), "collector.workers=1"], stack)
            for _ in range(12):  # past any warm-up
                algorithm.training_step()
            steps = received = sent = 0
            seconds = 0.0
            for _ in range(20):
                work = algorithm.team.gather(algorithm, algorithm.prefetches)
                share, started = pack(work.to_plain()), time.perf_counter()
                unpack(share)
                algorithm.learn(work.data)
                sent += len(pack(algorithm.briefing(False)))
                seconds += time.perf_counter() - started
                steps, received = steps + work.steps, received + len(share)
        cost = seconds / steps
        yield (
            f"| `{algo}` | {received / steps:.3g} | {sent / steps:.3g} | {cost * 1e6:.3g} "
            f"| {SLEEP_SECONDS / cost:,.0f} |"
        )
