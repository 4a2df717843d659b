"""Returns, measures, priorities and the environment boundary against plain loops."""

from functools import partial
from statistics import NormalDist

import numpy as np
import pytest
import torch
import toys
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TransformObservation
from hypothesis import given, settings
from hypothesis import strategies as st

from manyhead.buffers.tree import PriorityTree
from manyhead.envs.actions import ActionCodec
from manyhead.envs.backends.sync import SyncBackend
from manyhead.envs.backends.vector import VectorBackend
from manyhead.envs.env import Env
from manyhead.envs.spec import Spec
from manyhead.ops.quantiles import Returns
from manyhead.ops.returns import discounted_returns, vtrace
from manyhead.pieces.measures import ValueAtRisk, Wang

repeatably = settings(deadline=None, derandomize=True, max_examples=60)
NUMBER, SHARE = st.floats(-100, 100), st.floats(0, 1)
ENDS = st.sampled_from(["terminated", "truncated", "both"])
STEP = st.tuples(NUMBER, NUMBER, NUMBER, st.floats(0, 3), st.none() | ENDS)


def column(values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype).unsqueeze(1)


@repeatably
@given(st.lists(STEP, min_size=1, max_size=20), SHARE, SHARE)
def test_vtrace_and_discounted_returns_equal_a_loop(steps, gamma, lam):
    targets, sums, excess, total = [], [], 0, 0
    for reward, value, next_value, ratio, end in reversed(steps):
        discount, rho = gamma * (end in (None, "truncated")), min(ratio, 1)
        later = 0 if end else discount * lam * rho * excess
        excess = rho * (reward + discount * next_value - value) + later
        total = reward + (0 if end else gamma * total)
        targets.insert(0, value + excess)
        sums.insert(0, total)
    *numbers, ends = zip(*steps, strict=True)
    reward, value, next_value, ratio = map(column, numbers)
    done = column([end is not None for end in ends], torch.bool)
    discount = gamma * column([end in (None, "truncated") for end in ends])
    ours = vtrace(reward, discount, done, value, next_value, ratio, lam)[1]
    torch.testing.assert_close(ours, column(targets))
    torch.testing.assert_close(discounted_returns(reward, done, gamma), column(sums))


@repeatably
@given(st.lists(NUMBER, min_size=1, max_size=30), st.floats(-3, 3), st.integers(0, 100))
def test_wang_and_value_at_risk_equal_a_loop(values, beta, percent):
    normal, count = NormalDist(), len(values)
    edges = [0, *(normal.cdf(normal.inv_cdf(k / count) + beta) for k in range(1, count)), 1]
    expected = sum(value * (edges[k + 1] - edges[k]) for k, value in enumerate(sorted(values)))
    returns = Returns(torch.tensor([values], dtype=torch.float64))
    assert Wang(beta=beta).value(returns, {}).item() == pytest.approx(expected, abs=1e-3)
    quantile = sorted(values)[min(percent * count // 100, count - 1)]
    assert ValueAtRisk(level=percent / 100).value(returns, {}).item() == pytest.approx(quantile)


@repeatably
@given(st.lists(st.tuples(st.integers(0, 1999), st.integers(0, 9)), max_size=40), st.data())
def test_the_priority_tree_equals_a_list_after_any_updates(updates, data):
    tree, plain = PriorityTree(2000), [0] * 2000
    for index, priority in [*updates, (data.draw(st.integers(0, 1999)), 1)]:
        tree.set(np.array([index]), np.array([float(priority)]))
        plain[index] = priority
    tickets = [index for index, priority in enumerate(plain) for _ in range(priority)]
    assert tree.find((np.arange(len(tickets)) + 0.5) / len(tickets)).tolist() == tickets
    assert tree.smallest == min(filter(None, plain))


@repeatably
@given(
    st.lists(st.tuples(st.integers(1, 6), ENDS), min_size=1, max_size=4),
    st.sampled_from([None, *AutoresetMode]),
)
def test_the_boundary_gives_the_steps_of_a_plain_loop(copies, mode):
    def make(length, end):
        return TransformObservation(toys.Counter(length, end), np.copy, None)

    makers = [partial(make, *copy) for copy in copies]
    if mode is None:
        env = Env(SyncBackend(lambda: makers.pop(0)(), len(copies)))
    else:
        env = Env(VectorBackend(SyncVectorEnv(makers, autoreset_mode=mode)))
    env.reset(0)
    seen = [[] for _ in copies]
    for _ in range(14):
        before = env.obs["obs"].copy()
        outcome, _ = env.step(torch.zeros(len(copies), 1))
        flags = outcome.terminated, outcome.terminated | outcome.truncated
        for copy in np.flatnonzero(outcome.valid):
            parts = before[:, 0], outcome.next_obs["obs"][:, 0], outcome.reward, *flags
            seen[copy].append(tuple(part[copy] for part in parts))
    for copy, steps in zip(copies, seen, strict=True):
        plain = make(*copy)
        obs, _ = plain.reset()
        assert len(steps) >= 7
        for step in steps:
            after, reward, terminated, truncated, _ = plain.step(None)
            assert step == (obs[0], after[0], reward, terminated, terminated or truncated)
            obs = plain.reset()[0] if terminated or truncated else after


@repeatably
@given(st.lists(st.tuples(NUMBER, st.floats(0.01, 100), st.floats(-3, 3)), min_size=1, max_size=5))
def test_actions_are_rescaled_as_a_loop_would(elements):
    low, width, action = map(np.array, zip(*elements, strict=True))
    space = spaces.Box(low, low + width, dtype=np.float64)
    decoded = ActionCodec(Spec.of(space, space))(torch.tensor(action).unsqueeze(0))["action"][0]
    expected = [start + span * (min(max(a, -1), 1) + 1) / 2 for start, span, a in elements]
    assert decoded.tolist() == pytest.approx(expected, abs=1e-9)
    assert space.contains(decoded.numpy())
