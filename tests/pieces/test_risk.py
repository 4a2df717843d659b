"""Measures and distributional critics, and that they change what is learned."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import build, iterate, run, toy
from torch import tensor
from torch.testing import assert_close

from manyhead import load_policy
from manyhead.envs.toy.risky import RiskyRoutes
from manyhead.errors import SettingError
from manyhead.ops.quantiles import Returns
from manyhead.pieces.measures import RISK, ConditionalValueAtRisk, Mean, ValueAtRisk, Wang

CVaR = ConditionalValueAtRisk


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (Mean(), 2.5),
        (ValueAtRisk(level=0.25), 2),
        (ValueAtRisk(level=0.75), 4),
        (ValueAtRisk(level=1), 4),
        (ValueAtRisk(level=0), 1),
        (CVaR(level=0.5), 1.5),
        (CVaR(level=0.75), 2),
        (Wang(beta=0.5), 1.9979),
        (Wang(beta=-0.5), 3.0021),
        (Wang(beta=1.5), 1.2862),
    ],
)
def test_measures_match_the_published_vector(measure, expected):
    atoms = tensor([[4.0, 1, 3, 2]])
    for returns in (Returns(atoms), Returns(atoms, torch.full((1, 4), 0.25))):
        assert measure.value(returns, {}).item() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("count", [20, 50, 100, 200])
@pytest.mark.parametrize("percent", [10, 25, 75, 90])
def test_value_at_risk_picks_the_published_atom(count, percent):
    returns = Returns(torch.arange(float(count))[None])
    assert ValueAtRisk(level=percent / 100).value(returns, {}).item() == count * percent // 100


@settings(deadline=None, derandomize=True)
@given(st.lists(st.floats(-100, 100), min_size=1, max_size=20), st.floats(0.01, 1))
def test_cvar_equals_a_loop(values, level):
    left, total = level, 0.0
    for value in sorted(values):
        share = min(left, 1 / len(values))
        left, total = left - share, total + share * value
    measured = CVaR(level=level).value(Returns(tensor([values])), {}).item()
    assert measured == pytest.approx(total / level, abs=1e-3)


@pytest.mark.parametrize("measure", [CVaR(level=0.25), Wang(beta=0.7), Wang(beta=-0.7), Mean()])
def test_utility_is_the_gradient_of_the_measure_in_probability(measure):
    atoms = torch.randn(1, 400).sort().values
    logits = torch.zeros(1, 400, requires_grad=True)
    value = measure.value(Returns(atoms, logits.softmax(-1)), {})
    utility = measure.utility(atoms, Returns(atoms), {})
    gradient = torch.autograd.grad(value, logits)[0]
    assert_close(400 * gradient, utility - utility.mean(), atol=0.03, rtol=0.02)


def test_each_row_is_measured_at_its_own_level():
    measure = CVaR(level=1, train_range=(0.25, 1))
    view = {RISK: tensor([[measure.encode(0.25)], [measure.encode(0.75)]])}
    assert_close(
        measure.value(Returns(tensor([4.0, 1, 3, 2]).expand(2, 4)), view), tensor([1.0, 2])
    )


def test_the_level_is_drawn_once_an_episode():
    algorithm = build("algo=dppo env=risky measure=conditioned_cvar")
    levels = algorithm.collector.collect(12)[0].extras[RISK].view(3, RiskyRoutes.LENGTH, 2)
    assert (levels == levels[:, :1]).all()
    assert len(levels.unique()) == 6


def test_the_categorical_projection_keeps_all_mass():
    support = "critic.low=-2 critic.high=2 critic.atom_count=5 critic.spacing=linear"
    critic = build("algo=rainbow env=cartpole", support).critic
    probs = critic.project(Returns(tensor([[1.0], [-2], [2], [9], [0.25]])))
    assert probs.tolist() == [
        [0, 0, 0, 1, 0],
        [1, 0, 0, 0, 0],
        [0, 0, 0, 0, 1],
        [0, 0, 0, 0, 1],
        [0, 0, 0.75, 0.25, 0],
    ]


def route(folder, level=None):
    return int(load_policy(folder, level).predict(RiskyRoutes().reset()[0])[0])


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("env=risky measure=cvar measure.level=0.1", 0),
        ("env=risky_delayed measure=cvar measure.level=0.1", 0),
        ("env=risky", 1),
        ("env=risky measure=var measure.level=0.9", 2),
        # The published estimator is blind to a penalty that comes with the action.
        ("env=risky measure=cvar measure.level=0.1 algo.advantage=published", 1),
    ],
)
def test_dppo_takes_the_route_that_its_measure_prefers(tmp_path, overrides, expected):
    run(
        tmp_path,
        "algo=dppo steps=20000 algo.epochs=4 algo.learning_rate=1e-3 eval.every=0 eval.episodes=1",
        overrides,
        tiny=False,
    )
    assert route(tmp_path) == expected


@pytest.mark.parametrize("algo", ["iqn", "qrdqn", "rainbow", "sac critic=quantile"])
@pytest.mark.parametrize(("measure", "expected"), [("cvar measure.level=0.1", 0), ("mean", 1)])
def test_off_policy_algorithms_gamble_only_when_neutral(algo, measure, expected):
    small = "env.count=50 algo.steps_per_env=4 algo.updates=15 algo.batch_size=128 buffer.capacity=20000"
    sharp = (
        "critic.hidden=[32,32] algo.learning_rate=0.01 algo.warmup=4000 buffer=uniform steps=12000"
    )
    # Each keeps its own loss where it has no fixed quantiles.
    loss = "" if algo in ("rainbow", "iqn") else "critic.loss=l1 critic.quantile_count=20"
    small = small.replace("updates=15", "updates=30") if algo == "iqn" else small
    algorithm = build(f"algo={algo} measure={measure}", toy("Gamble"), small, sharp, loss)
    iterate(algorithm, 60)
    assert algorithm.collector.collect(1, "best")[0].action.unique().tolist() == [expected]


def test_a_level_is_chosen_only_where_it_was_trained(tmp_path):
    run(tmp_path / "one", "algo=dppo measure=cvar")
    with pytest.raises(SettingError, match="one risk level"):
        load_policy(tmp_path / "one", 0.5)
    run(tmp_path / "many", "algo=dppo measure=conditioned_cvar")
    with pytest.raises(SettingError, match="outside measure.train_range"):
        load_policy(tmp_path / "many", 0.01)
    obs = np.ones(3)
    low, high = (load_policy(tmp_path / "many", level).predict(obs)[0] for level in (0.1, 1))
    assert low != high
