"""How cost grows with the replay's capacity and with the number of copies."""

import timeit
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch

from benchmarks.floor import build

BATCH = 256


def full_replay(kind: str, capacity: int, stack: ExitStack) -> Any:
    overrides = f"algo=sac env=pendulum env.count=500 buffer={kind} buffer.capacity={capacity}"
    algorithm: Any = build(overrides.split(), stack)
    algorithm.replay.add(algorithm.collector.collect(capacity // 500, "uniform")[0])
    return algorithm.replay


def sample(replay: Any, errors: torch.Tensor) -> None:
    for rows, _ in replay.windows(1, BATCH, errors.device):
        replay.update(rows, errors)


def replay_growth() -> Iterator[str]:
    yield from ("| Buffer | µs at 100,000 | µs at 1,000,000 | Ratio |", "|---|--:|--:|--:|")
    for kind in ("uniform", "prioritized"):
        with ExitStack() as stack:
            calls = [
                partial(sample, full_replay(kind, n, stack), torch.rand(BATCH))
                for n in (10**5, 10**6)
            ]
            rounds = [
                [timeit.timeit(call, number=500) / 500 * 1e6 for call in calls] for _ in range(3)
            ]
        small, large = torch.tensor(rounds).median(0).values.tolist()
        yield f"| {kind} | {small:.0f} | {large:.0f} | {large / small:.2f} |"


def copies_growth() -> Iterator[str]:
    counts = (1, 4, 16, 64, 256, 1024, 4096)
    speeds: dict[str, list[float]] = {"Collecting": [], "With learning": []}
    for count in counts:
        overrides = f"algo=ppo env=pendulum tuned=none env.count={count} algo.steps_per_env=32"
        with ExitStack() as stack:
            algorithm: Any = build(
                [*overrides.split(), "compile=false", f"algo.batch_count={max(1, count // 128)}"],
                stack,
            )
            for row, work in zip(
                speeds.values(), (algorithm.work, algorithm.training_step), strict=True
            ):
                row.append(32 * count / sorted(timeit.repeat(work, number=1, repeat=3))[1])
    yield f"| Copies | {' | '.join(f'{count:,}' for count in counts)} |"
    yield "|---|" + "--:|" * len(counts)
    for name, row in speeds.items():
        yield f"| {name} | {' | '.join(f'{speed:,.0f}' for speed in row)} |"
