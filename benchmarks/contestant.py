"""One library on one workload, as a process that runs a timed stretch for each line on its input.

usage: python -m benchmarks.contestant LIBRARY WORKLOAD THREADS [OVERRIDE ...]
"""

import os
import sys
import tempfile
import time
from importlib import import_module
from typing import Any

from benchmarks.workloads import WORKLOADS, Workload

REPLY = "seconds:"
BUDGET = 100_000_000  # so long that the run is in its steady state, and never ends


class Stopwatch:
    def __init__(self) -> None:
        self.started = time.perf_counter()

    def lap(self, *_: Any) -> None:
        """Report the stretch just run, and wait to be asked for the next."""
        print(REPLY, time.perf_counter() - self.started, flush=True)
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
    import gymnasium as gym
    import torch
    from stable_baselines3.common.vec_env import DummyVecEnv

    torch.set_num_threads(threads)
    options: dict[str, Any] = {"n_steps": workload.steps_per_env, "n_epochs": workload.updates}
    if workload.algo != "PPO":
        options = {"train_freq": workload.steps_per_env, "gradient_steps": workload.updates}
        options["learning_starts"] = 256
    if workload.algo == "DQN":  # ours asks its network at every step, so theirs mostly does too
        options |= {"target_update_interval": 256, "exploration_initial_eps": 0.05}
    model = getattr(import_module(library), workload.algo)(
        "MlpPolicy",
        DummyVecEnv([lambda: gym.make(workload.env)] * workload.copies),
        batch_size=workload.batch_size,
        policy_kwargs={"net_arch": list(workload.hidden)},
        device=device,
        seed=0,
        **options,
    )
    stopwatch = Stopwatch()
    while True:
        model.learn(workload.timed_steps, reset_num_timesteps=False)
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
