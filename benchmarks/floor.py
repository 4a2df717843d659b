"""The speed that a workload would have if only its simulator and matrix products took time."""

import timeit
from contextlib import ExitStack
from functools import partial
from typing import Any

import gymnasium as gym
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.tensor_pendulum import TensorPendulum
from benchmarks.workloads import Workload
from manyhead.algos.algorithm import Algorithm
from manyhead.config.compose import compose
from manyhead.graphs.rewrites import onednn_linear
from manyhead.run.training import Run
from manyhead.storage.folder import RunFolder

# The LSTM's products, which torch's counter does not know.
IN_PLACE = {torch.ops.aten.addmm_: lambda _, a, b, **__: 2 * a[0] * a[1] * b[1]}


def build(overrides: list[str], stack: ExitStack) -> Algorithm:
    return Run(compose(overrides), RunFolder("unused"), (), (), stack).algorithm


def seconds_a_step(env: gym.Env) -> float:
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(2000)]

    def play() -> None:
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return min(timeit.repeat(play, number=1, repeat=3)) / len(actions)


def seconds_a_batched_step(algorithm: Any) -> float:
    """For each copy of a simulator that steps all of them at once."""
    env, actions = algorithm.env.backend.env, torch.zeros(algorithm.env.count, 1)
    step = partial(env.step, actions if isinstance(env, TensorPendulum) else actions.numpy())
    return min(timeit.repeat(step, number=200, repeat=3)) / 200 / len(actions)


def best_flops(threads: int) -> float:
    """Of the faster of torch's two matrix libraries."""
    torch.set_num_threads(threads)
    a, b, out = torch.randn(3, 256, 256)
    products = [partial(torch.mm, a, b, out=out)]
    if torch.backends.mkldnn.is_available():
        products.append(partial(onednn_linear(), a, b, None, "none", [], ""))
    return 50 * 2 * 256**3 / min(min(timeit.repeat(p, number=50, repeat=9)) for p in products)


def floor_speed(workload: Workload, threads: int) -> float:
    with ExitStack() as stack:
        algorithm: Any = build([*workload.overrides(), "compile=false"], stack)
        while algorithm.env_steps < getattr(algorithm, "warmup", 0):
            algorithm.training_step()
        with FlopCounterMode(display=False, custom_mapping=IN_PLACE) as counter:
            algorithm.training_step()
        if workload.simulator == "copies":
            simulator = seconds_a_step(algorithm.env.backend.envs[0])
        else:
            simulator = seconds_a_batched_step(algorithm)
    flops = counter.get_total_flops() / (workload.copies * workload.steps_per_env)
    return 1 / (simulator + flops / best_flops(threads))
