"""The environment boundary: episode ends, copies, checks and seeds."""

import multiprocessing
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
import toys
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support import assert_same, build, rows_of, run, toy

from manyhead.collect.evaluation import evaluate
from manyhead.collect.local import LocalCollector
from manyhead.envs.backends.sync import SyncBackend
from manyhead.envs.backends.vector import VectorBackend
from manyhead.envs.env import Env
from manyhead.envs.toy.classic import BATCHED
from manyhead.errors import EnvError, SettingError
from manyhead.storage.checkpoint import read_checkpoint


def counters(lengths, mode=None):
    makers = [partial(toys.Counter, length) for length in lengths]
    if mode is None:
        return Env(SyncBackend(lambda: makers.pop(0)(), len(lengths)))
    # Gymnasium's SAME_STEP keeps the final array without copying it, so it needs a copying env.
    copying = [lambda m=m: gym.wrappers.TransformObservation(m(), np.copy, None) for m in makers]
    return Env(VectorBackend(SyncVectorEnv(copying, autoreset_mode=mode)))


@pytest.mark.parametrize("mode", [None, *AutoresetMode])
def test_every_autoreset_mode_gives_only_true_steps(mode):
    policy = build("algo=a2c", toy("Counter")).policy
    batch, episodes = LocalCollector(counters([3, 5], mode), policy, 0).collect(24)
    obs, next_obs = batch.obs["obs"][..., 0], batch.next_obs["obs"][..., 0]
    assert (next_obs == obs + 1)[batch.valid].all() and (batch.reward == batch.valid).all()
    assert torch.equal(batch.first[batch.valid], obs[batch.valid] == 0)
    assert torch.equal(batch.truncated, (next_obs == torch.tensor([3, 5])) & batch.valid)
    assert {(e.copy, e.total_reward, e.length) for e in episodes} == {(0, 3, 3), (1, 5, 5)}
    assert all(episode.info == {"is_success": 1.0} for episode in episodes)


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_reset_steps_reach_no_counter_or_normaliser(algo):
    algorithm = build(f"algo={algo} env=cartpole env.backend=vector algo.steps_per_env=100")
    algorithm.training_step()
    assert algorithm.env_steps == algorithm.policy.observer.normalizers[0].count < 200


def test_reset_steps_reach_no_loss():
    results = []
    for junk in (0.0, 50.0):
        algorithm = build("algo=ppo env=cartpole env.backend=vector")
        batch, _ = algorithm.collector.collect(100)
        batch.obs["obs"][~batch.valid] += junk
        torch.manual_seed(1)
        algorithm.learn(batch)
        results.append(algorithm.policy.actor.state_dict())
    torch.testing.assert_close(*results)


def test_workers_give_the_same_data_as_one_process():
    batches = []
    for workers in (0, 2):
        algorithm = build(f"algo=ppo env=cartpole_masked env.count=3 env.workers={workers}")
        torch.manual_seed(0)
        batches.append(vars(algorithm.collector.collect(60)[0]))
        algorithm.close()
    assert_same(*batches)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("raise", "(?s)Worker 0.*Traceback.*gearbox"),
        ("exit", "Worker 0.*code 3"),
        ("hang", "no answer"),
    ],
)
def test_a_failed_worker_is_named_and_none_is_left(tmp_path, how, message):
    with pytest.raises(EnvError, match=message):
        run(tmp_path, "algo=a2c env.workers=1 env.timeout=2", toy("Breaking", how=how))
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("reward", "Copy 2, step 37: the reward is inf"),
        ("obs", "Copy 2, step 37: observation 'obs' is nan"),
        ("shape", r"Copy 2.*'obs' has shape \(2,\)"),
    ],
)
def test_bad_data_stops_the_run_and_leaves_the_checkpoint_sound(tmp_path, how, message):
    toys.Breaking.made = 0
    with pytest.raises(EnvError, match=message):
        run(tmp_path, "algo=ppo env.count=3 checkpoint.every=1", toy("Breaking", how=how, copy=2))
    checkpoint = read_checkpoint(tmp_path)
    assert checkpoint["env_steps"] == 108
    assert all(v.isfinite().all() for v in checkpoint["state_dict"].values() if torch.is_tensor(v))
    assert '"failed"' in (tmp_path / "result.json").read_text()


@pytest.mark.parametrize("env", ["pendulum", "gym env.id=Pendulum-v1"])
def test_neighbouring_seeds_and_evaluation_share_no_episode(env):
    starts = []
    for seed in (1, 2):
        algorithm = build(f"algo=ppo env={env} env.count=8 seed={seed}")
        starts += algorithm.task.env.obs["obs"][:, 0].tolist()
        evaluate(algorithm.policy, algorithm.task.env, 8, seed, 1)
        starts += algorithm.task.env.obs["obs"][:, 0].tolist()
    assert len(set(starts)) == 32


def test_evaluation_gives_each_copy_the_same_quota():
    evaluation = evaluate(build("algo=a2c", toy("Counter")).policy, counters([2, 50]), 10, 0, 1000)
    assert sorted(evaluation.returns) == [2] * 5 + [50] * 5


def test_evaluation_of_an_endless_task_is_cut_and_says_so(tmp_path, caplog):
    result = run(tmp_path, "algo=a2c eval.episodes=5 eval.max_steps=30", toy("Counter", length=-1))
    assert result["returns"] == [30] * 5 and rows_of(tmp_path)[-1]["eval/cut_episodes"] == "5"
    assert "cut 5" in caplog.text


def test_reported_returns_are_raw_and_info_is_logged(tmp_path):
    result = run(tmp_path, "algo=ppo env.reward_clip=1", toy("Counter", length=10, reward=7))
    last = rows_of(tmp_path)[-1]
    assert result["return_mean"] == float(last["train/return_mean"]) == 70
    assert last["train/info/is_success"] == last["eval/info/is_success"] == "1.0"


@pytest.mark.parametrize("env_id", BATCHED)
def test_batched_tasks_equal_gymnasiums_step_by_step(env_id):
    ours, theirs = BATCHED[env_id](1), gym.make(env_id)
    ours.reset(seed=0)
    theirs.action_space.seed(0)
    done, ends = True, 0
    for step in range(3000):
        if done:
            theirs.reset()
        if step % 7 == 0:  # held actions swing far enough to meet the walls and goals
            action = theirs.action_space.sample()
        theirs.unwrapped.state = ours.state[:, 0].copy()
        obs, reward, terminated, truncated, info = ours.step(np.array([action]))
        expected = theirs.step(action)
        np.testing.assert_allclose(info.get("final_obs", obs)[0], expected[0], atol=1e-5)
        assert reward[0] == pytest.approx(expected[1], abs=1e-5)
        assert (terminated[0], truncated[0]) == expected[2:4]
        done = terminated[0] or truncated[0]
        ends += done
    assert ends >= 3


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr("manyhead.extras.find_spec", lambda name: None)
    with pytest.raises(SettingError, match=r"pip install .*\[mujoco\]"):
        build("algo=ppo env=hopper")


def test_atari_clips_rewards_and_counts_lives_only_in_training():
    from manyhead.envs.backends.atari import AtariMaker

    maker = AtariMaker(id="space_invaders", stacked_frames=4, reward_clip=1)
    for env, training in ((maker.for_training(), True), (maker.for_evaluation(1), False)):
        env.reset(0)
        ends, largest, episodes = 0, 0, []
        while not episodes:
            outcome, episodes = env.step(torch.randint(6, (1, 1)).float())
            ends, largest = ends + outcome.terminated[0], max(largest, outcome.reward[0])
        assert (ends, largest == 1) == ((3, True) if training else (1, False))
        assert episodes[0].total_reward % 5 == 0 and env.obs["obs"].shape == (1, 4, 84, 84)
