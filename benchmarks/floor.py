"""The speed that a workload would have if only its simulator and matrix products took time."""

import timeit
from contextlib import ExitStack

import gymnasium as gym
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.workloads import Workload
from manyhead.algos.algorithm import Algorithm
from manyhead.config.compose import compose
from manyhead.run.training import Run
from manyhead.storage.folder import RunFolder


def build(overrides: list[str], stack: ExitStack) -> Algorithm:
    return Run(compose(overrides), RunFolder("unused"), (), (), stack).algorithm


def seconds_a_step(env_id: str) -> float:
    env = gym.make(env_id, disable_env_checker=True)
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(2000)]

    def play() -> None:
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return min(timeit.repeat(play, number=1, repeat=3)) / len(actions)


def best_flops(threads: int) -> float:
    torch.set_num_threads(threads)
    a, b, out = torch.randn(3, 256, 256)
    return (
        50 * 2 * 256**3 / min(timeit.repeat(lambda: torch.mm(a, b, out=out), number=50, repeat=9))
    )


def floor_speed(workload: Workload, threads: int) -> float:
    with ExitStack() as stack:
        algorithm = build([*workload.overrides(), "compile=false"], stack)
        while algorithm.env_steps < getattr(algorithm, "warmup", 0):
            algorithm.training_step()
        with FlopCounterMode(display=False) as counter:
            algorithm.training_step()
    flops = counter.get_total_flops() / (workload.copies * workload.steps_per_env)
    return 1 / (seconds_a_step(workload.env) + flops / best_flops(threads))
