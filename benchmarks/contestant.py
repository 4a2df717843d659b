"""One library on one workload, as a process that runs a timed stretch for each line on its input.

usage: python -m benchmarks.contestant LIBRARY WORKLOAD THREADS [OVERRIDE ...]
"""

import os
import sys
import tempfile
import time
from typing import Any

from benchmarks.workloads import RLTOOLS, WORKLOADS, Workload

REPLY = "seconds:"
BUDGET = 100_000_000  # so long that the run is in its steady state, and never ends


class Stopwatch:
    def __init__(self) -> None:
        self.started = time.perf_counter()

    def lap(self, *_: Any) -> None:
        """Report the stretch just run, and wait to be asked for the next."""
        seconds = time.perf_counter() - self.started
        tensors = sys.modules.get("benchmarks.tensor_pendulum")  # importing it would load torch
        latest_return = tensors.TensorPendulum.latest_return if tensors else "nan"
        print(f"\n{REPLY}", seconds, latest_return, flush=True)
        if not sys.stdin.readline():
            sys.exit()
        self.started = time.perf_counter()


def run_ours(workload: Workload, threads: int, more: list[str]) -> None:
    from manyhead.config.compose import compose
    from manyhead.run.training import train

    plan = [f"steps={BUDGET}", f"log.every={workload.timed_steps}", f"threads={threads}"]
    with tempfile.TemporaryDirectory() as folder:
        train(compose([*workload.overrides(), *plan, *more]), folder, listeners=[Stopwatch().lap])


def run_peer(library: str, workload: Workload, threads: int, device: str) -> None:
    if library == RLTOOLS:
        from benchmarks.peer_rltools import rltools

        stretch = rltools(workload, threads)
    else:
        import torch

        from benchmarks.peers import PEERS

        torch.set_num_threads(threads)
        torch.manual_seed(0)
        stretch = PEERS[library](workload, device)
    stopwatch = Stopwatch()
    while True:
        stretch()
        stopwatch.lap()


def main() -> None:
    library, name, threads, *more = sys.argv[1:]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-int(threads) :])  # JAX has no setting
    if library == "manyhead":
        run_ours(WORKLOADS[name], int(threads), more)
    else:
        run_peer(library, WORKLOADS[name], int(threads), "cuda" if "trainer=gpu" in more else "cpu")


if __name__ == "__main__":
    main()
