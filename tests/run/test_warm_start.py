"""Starting from another run's policy."""

import numpy as np
import pytest
import torch
from support import assert_same_run, build, iterate, run, toy
from torch.testing import assert_close

import manyhead
from manyhead.deploy.policy import TrainedPolicy
from manyhead.errors import SettingError
from manyhead.storage.folder import RunFolder

TWINS = toy("Spaces", obs="twins", action="box")


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    run(folder, "algo=ppo actor.activation=tanh", TWINS)
    return folder


def actions(policy):
    generator = np.random.default_rng(0)
    obs = {"z": generator.uniform(5, 9, (9, 2)), "a": generator.uniform(-1, 1, (9, 2))}
    return TrainedPolicy(policy, {}).predict(obs)[0]


def from_python(start, *overrides):
    small = ["algo=ppo", "steps=1", "env.count=1", "eval.episodes=0", *TWINS.split()]
    return manyhead.compose([*small, f"start_from={start}", *overrides])


@pytest.mark.parametrize("width", [16, 128])  # 128 is also the default
def test_a_size_that_is_given_in_python_is_kept(tmp_path, start, width):
    manyhead.train(from_python(start, f"critic.hidden=[{width},{width}]"), tmp_path, quiet=True)
    config = RunFolder(tmp_path).read_config()
    assert (config["critic"]["hidden"], config["actor"]["hidden"]) == ([width, width], [8])


def test_an_actor_of_another_form_is_refused_from_python_with_the_difference(tmp_path, start):
    edited = from_python(start)
    edited["actor"]["activation"] = "elu"
    for config in (from_python(start, "actor.activation=elu"), edited):
        manyhead.train(config, folder := tmp_path / str(id(config)), quiet=True)
        assert RunFolder(folder).read_config()["actor"]["activation"] == "elu"
    with pytest.raises(SettingError, match=r"actor.hidden=\[8\] where this run has \[9\]"):
        manyhead.train(from_python(start, "actor.hidden=[9]"), tmp_path / "wider")


def test_an_actor_is_kept_and_frozen_until_a_new_critic_has_caught_up(start):
    sac = build("algo=sac steps=400", TWINS, f"start_from={start}")
    before, critic = actions(sac.policy), sac.critics.critics[0].head.state_dict()
    critic = {name: weight.clone() for name, weight in critic.items()}
    while sac.env_steps < sac.frozen_actor.steps:
        sac.training_step()
    assert np.array_equal(actions(sac.policy), before) and sac.updates_done > 20
    now = sac.critics.critics[0].head.state_dict()
    assert not any(torch.equal(now[name], weight) for name, weight in critic.items())
    assert not np.array_equal(actions(iterate(sac, 1).policy), before)


def test_an_actor_with_its_own_critic_is_not_frozen(start):
    assert build("algo=ppo", TWINS, f"start_from={start}").frozen_actor is None


def test_a_key_that_becomes_privileged_reads_as_its_mean(start):
    ppo = build("algo=ppo env.privileged=[z]", TWINS, f"start_from={start}")
    old, obs = manyhead.load_policy(start), {"a": np.full((1, 2), 0.3)}
    observer = old.policy.observer
    mean = observer.normalizers[observer.names.index("z")].shift.numpy()[None]
    new = TrainedPolicy(ppo.policy, {})
    assert_close(new.predict(obs | {"z": mean + 1})[0], old.predict(obs | {"z": mean})[0])
    assert ppo.frozen_actor.is_frozen


def test_a_run_that_is_resumed_while_its_actor_is_frozen_is_unchanged(tmp_path, start):
    overrides = (
        f"algo=sac {TWINS} start_from={start} critic_warmup=120 log.every=24 algo.schedule=fixed"
    )
    run(tmp_path / "whole", overrides)
    run(tmp_path / "parts", overrides, listeners=[lambda row, _: row["env_steps"] == 72])
    manyhead.resume(tmp_path / "parts", quiet=True)
    assert_same_run(tmp_path / "whole", tmp_path / "parts")


def test_critic_warmup_without_a_start_is_refused():
    with pytest.raises(SettingError, match="needs start_from"):
        build("algo=sac critic_warmup=100")
