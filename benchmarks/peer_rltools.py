"""RLtools, apart from the other peers because its MKL cannot share a process with torch."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.workloads import Workload


def rltools(workload: Workload, threads: int) -> Callable[[], Any]:
    from rltools import SAC

    def make() -> gym.Env:
        env = gym.wrappers.RescaleAction(gym.make(workload.env), np.float32(-1), np.float32(1))
        env.reset(seed=0)
        return env

    sizes = {}
    for network in ("ACTOR", "CRITIC"):
        sizes[f"{network}_BATCH_SIZE"] = workload.batch_size
        sizes[f"{network}_HIDDEN_DIM"] = workload.hidden[0]
        sizes[f"{network}_NUM_LAYERS"] = len(workload.hidden) + 1
    name = f"threads_{threads}"  # each process compiles into a folder of its own
    sac = SAC(make, enable_evaluation=False, interface_name=name, STEP_LIMIT=100_000, **sizes)
    state = sac.State(0)
    return lambda: [state.step() for _ in range(workload.timed_steps)]
