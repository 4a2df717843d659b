"""Inputs and rewards of awkward sizes learn like any other, and defaults give way to the task."""

import pytest
import torch
from support import build, config_of, iterate, run, toy
from torch.testing import assert_close

from manyhead.config.compose import compose
from manyhead.errors import SettingError
from manyhead.nets.moments import RewardRange
from manyhead.storage.folder import RunFolder


def test_a_constant_observation_is_valued_correctly():
    algorithm = build("algo=dqn steps=4000", toy("Constant"), tiny=False)
    while algorithm.env_steps < 4000:
        algorithm.training_step()
    assert algorithm.predicted_returns().mean().item() == pytest.approx(60, abs=1)


@pytest.mark.parametrize("env", [toy("OrderedSlates"), "env=slate"])
def test_items_stay_distinct_when_each_keeps_its_row(env):
    slate_q = iterate(build("algo=slate_q", env), 2)
    items = slate_q.policy.view(slate_q.work().data.rows().obs, {})["items"][0]
    assert_close(items.std(0, correction=0), torch.ones(2), atol=0.01, rtol=0)


@pytest.mark.parametrize(("largest", "scaled"), [(1e-4, 1), (7, 7), (-1e6, -100), (0, 0)])
def test_the_largest_reward_is_brought_between_1_and_100(largest, scaled):
    scale = RewardRange(100)
    scale.observe(torch.tensor([largest, largest / 2]))
    scale.observe(torch.tensor([largest / 10]))
    assert (largest * scale.gain).item() == pytest.approx(scaled)


def test_values_are_reported_in_the_units_of_the_environment():
    small, large = (
        iterate(build("algo=dqn", toy("Counter", action="discrete", reward=reward)), 4)
        for reward in (2**-10, 1)
    )
    assert_close(small.predicted_returns() * 2**10, large.predicted_returns())
    assert_close(small.metrics["value"] * 2**10, large.metrics["value"])


@pytest.mark.parametrize(
    ("overrides", "key", "value"),
    [
        (f"algo=ppo {toy('Counter', action='unbounded')}", "bounds_coeff", 0),
        ("algo=ppo net=lstm env.count=1 algo.steps_per_env=32", "batch_count", 2),
        ("algo=sac algo.learn_entropy_coeff=false", "reward_scale", 1),
        ("algo=rainbow env=cartpole critic.spacing=linear", "reward_scale", 1),
    ],
)
def test_a_default_that_does_not_fit_gives_way_in_the_stored_config(
    tmp_path, overrides, key, value
):
    run(tmp_path, overrides, "tuned=none steps=8 eval.episodes=0", tiny=False)
    assert RunFolder(tmp_path).read_config()["algo"][key] == value


def test_a_typed_value_does_not_give_way():
    with pytest.raises(SettingError, match="algo.bounds_coeff needs finite action bounds"):
        build("algo=ppo algo.bounds_coeff=0.01", toy("Counter", action="unbounded"))


def test_a_presets_keys_leave_with_the_piece_that_they_were_tuned_for():
    preset = compose(["algo=dqn", "env=cartpole"])
    swapped = compose(["algo=dqn", "env=cartpole", "critic=quantile"])
    plain = config_of("algo=dqn env=cartpole critic=quantile tuned=none", tiny=False)[0]
    assert swapped["critic"] == plain["critic"]
    assert swapped["critic"]["hidden"] != preset["critic"]["hidden"]
    assert swapped["algo"] == preset["algo"]
