"""Every kind of observation and action, from training to `load_policy`."""

import shutil

import numpy as np
import pytest
import torch
import toys
from support import build, iterate, run, toy

from manyhead import load_policy
from manyhead.errors import EnvError, SettingError
from manyhead.storage.folder import RunFolder


def play(folder, env, steps=12, **options):
    policy, state, (obs, _) = load_policy(folder), None, env.reset(seed=0)
    for _ in range(steps):
        action, state = policy.predict(obs, state, **options)
        obs, _, terminated, _, _ = env.step(action)  # the toys refuse a wrong action
        obs = env.reset()[0] if terminated else obs
    return action


@pytest.mark.parametrize("algo", ["dppo net=lstm", "dqn"])
@pytest.mark.parametrize("obs", sorted(toys.OBSERVATIONS.keys() - {"text", "cube"}))
def test_each_observation_space_trains_and_deploys(tmp_path, algo, obs):
    run(tmp_path, f"algo={algo} steps=72", toy("Spaces", obs=obs))
    assert play(tmp_path, toys.Spaces(obs)) in (5, 6, 7)


@pytest.mark.parametrize("action", toys.ACTIONS)
def test_each_action_space_trains_and_deploys(tmp_path, action):
    run(tmp_path, "algo=ppo steps=72", toy("Spaces", action=action))
    env = toys.Spaces(action=action)
    assert env.action_space.contains(play(tmp_path, env, deterministic=False))


@pytest.mark.parametrize(("obs", "message"), [("text", "no fixed size"), ("cube", "net.channels")])
def test_an_unusable_space_is_refused_with_the_reason(obs, message):
    with pytest.raises(SettingError, match=message):
        build("algo=ppo", toy("Spaces", obs=obs))


@pytest.mark.parametrize("action", ["unbounded", "huge"])
def test_sac_asks_for_bounds_and_then_takes_them(action):
    with pytest.raises(SettingError, match="env.action_bounds"):
        build("algo=sac", toy("Spaces", action=action))
    algorithm = iterate(build("algo=sac env.action_bounds=[-1,3]", toy("Spaces", action=action)), 2)
    assert algorithm.task.env.codec(torch.ones(1, 1))["action"].item() == 3


@pytest.mark.parametrize("algo", ["ppo", "sac", "td3", "ddpg"])
def test_first_actions_centre_on_asymmetric_bounds_with_scaled_noise(algo):
    algorithm = build(
        f"algo={algo} env.count=32 tuned=none", toy("Spaces", action="box"), tiny=False
    )
    batch, _ = algorithm.collector.collect(50)
    actions = algorithm.task.env.codec(batch.action.flatten(0, 1))["action"]
    np.testing.assert_allclose(actions.mean(0), [11, 0.01], rtol=0.15)
    assert (actions[:, 0].std() / actions[:, 1].std()).item() == pytest.approx(50, rel=0.15)
    assert len(batch.action[0, :, 0].unique()) == 32


@pytest.mark.parametrize(("obs", "top"), [("image", 255), ("float_image", 1)])
def test_only_bytes_are_scaled_and_they_stay_bytes(obs, top):
    algorithm = iterate(build("algo=dqn", toy("Spaces", obs=obs)), 1)
    stored = algorithm.replay.ring.columns["obs/obs"]
    assert stored.dtype == (torch.uint8 if top == 255 else torch.float32)
    convolutions, seen = algorithm.critic.reader.encoder.parts[0], []
    convolutions.layers.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    convolutions(algorithm.policy.view({"obs": torch.full_like(stored[:1], top)}, {})["obs"])
    assert seen[0].unique().tolist() == [1]


@pytest.mark.parametrize(
    "algo", ["ppo", "ppo net=gru", "dqn", "rainbow", "r2d2", "sac", "tqc", "random"]
)
def test_an_illegal_action_is_never_taken(tmp_path, algo):
    run(tmp_path, f"algo={algo} steps=96", toy("Masked", actions=200))
    assert "nan" not in (tmp_path / "metrics.csv").read_text()
    play(tmp_path, toys.Masked(200), deterministic=False)


def test_an_empty_mask_in_mid_episode_is_an_error():
    with pytest.raises(EnvError, match="allows no action"):
        build("algo=ppo", toy("Masked", legal=0))


def test_dict_keys_are_matched_by_name(tmp_path):
    run(tmp_path, "algo=ppo", toy("Spaces", obs="twins", action="box"))
    policy, z, a = load_policy(tmp_path), np.array([6.0, 8]), np.array([0.5, -1])
    action = policy.predict({"z": z, "a": a})[0]
    assert (action == policy.predict({"a": a, "z": z})[0]).all()
    assert (action != policy.predict({"a": z, "z": a})[0]).any()
    batch = policy.predict({"z": np.tile(z, (7, 1)), "a": np.tile(a, (7, 1))})[0]
    np.testing.assert_allclose(batch, np.tile(action, (7, 1)), atol=1e-6)


@pytest.mark.parametrize("algo", ["ppo", "sac"])
def test_only_the_critic_sees_privileged_keys(tmp_path, algo):
    overrides = f"algo={algo} env.privileged=[z] {toy('Spaces', obs='twins', action='box')}"
    readers = {k: m.names for k, m in build(overrides).named_modules() if k.endswith("encoder")}
    assert readers.pop("policy.actor.input.encoder") == ["a"]
    assert readers and all(names == ["a", "z"] for names in readers.values())
    run(tmp_path, overrides)
    assert load_policy(tmp_path).predict({"a": np.zeros(2)})[0].shape == (2,)


@pytest.mark.parametrize("scale", [1, 1000])
def test_defaults_learn_raw_observations_odd_bounds_and_any_reward_scale(tmp_path, scale):
    overrides = f"algo=ppo steps=20000 eval.every=0 {toy('Aiming', scale=scale)}"
    assert (
        run(tmp_path, overrides, tiny=False)["return_mean"] > -0.1 * scale
    )  # a constant gets -0.4


def test_a_checkpoint_alone_acts_as_the_live_policy_did(tmp_path):
    run(tmp_path / "run", "algo=ppo eval.every=24", toy("Aiming"))
    live = iterate(build("algo=ppo", toy("Aiming")), 8)
    obs = 1000 + torch.rand(5, 1)
    action = live.policy.act({"obs": obs}, torch.ones(5).bool(), {}, "best")[0]
    shutil.copy(RunFolder(tmp_path / "run").last, tmp_path / "alone.ckpt")
    loaded = load_policy(tmp_path / "alone.ckpt").predict(obs.numpy())[0]
    np.testing.assert_array_equal(loaded, live.task.env.codec(action)["action"].detach())
    assert load_policy(RunFolder(tmp_path / "run").best).predict([1001.0])[0].shape == (1,)


def test_predict_carries_and_clears_memory(tmp_path):
    run(tmp_path, "algo=ppo net=lstm")
    policy, obs = load_policy(tmp_path), np.ones((2, 3))
    fresh, state = policy.predict(obs)
    later, _ = policy.predict(obs, state, np.array([True, False]))
    assert later[0] == fresh[0] and later[1] != fresh[1]
    with pytest.raises(SettingError, match=r"shape \(4,\)"):
        policy.predict(np.ones(4))
