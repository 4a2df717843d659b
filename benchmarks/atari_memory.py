"""The memory of IQN on Seaquest with a full buffer. Needs 8 GB of memory, and as much disk."""

import resource
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psutil

from benchmarks.floor import build
from manyhead.storage.checkpoint import write_checkpoint


def atari_memory() -> Iterator[str]:
    """Real play is added over and over, which spares emulating a million steps."""
    with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
        algorithm: Any = build(
            ["algo=iqn", "env=seaquest", "buffer=prioritized", "compile=false"], stack
        )
        batch, _ = algorithm.collector.collect(1000, "uniform")
        empty = psutil.Process().memory_info().rss
        while algorithm.replay.ring.heads[0] < algorithm.replay.ring.length:
            algorithm.replay.add(batch)
        full = psutil.Process().memory_info().rss
        algorithm.env_steps = algorithm.warmup
        algorithm.training_step()
        write_checkpoint(algorithm.state_dict(), Path(folder) / "last.ckpt")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    yield from ("| IQN on Seaquest, prioritised | GB |", "|---|--:|")
    yield f"| A full buffer of {algorithm.replay.ring.size:,} rows | {(full - empty) / 1e9:.2f} |"
    yield f"| The whole process at its peak, through an update and a save | {peak / 1e9:.2f} |"
