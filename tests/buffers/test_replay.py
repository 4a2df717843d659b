"""Replay's layout and sampling, against plain lists."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import build, iterate, run, toy

from manyhead.buffers.replay import Replay, Window
from manyhead.buffers.tree import PriorityTree
from manyhead.errors import EnvError, SettingError
from manyhead.storage.folder import RunFolder


@pytest.fixture(scope="module")
def collectors():
    return {n: build(f"algo=dqn env.stacked_frames={n}", toy("Frames")).collector for n in (1, 4)}


@settings(deadline=None, derandomize=True, max_examples=40)
@given(st.sampled_from([1, 4]), st.integers(32, 90), st.integers(1, 4), st.integers(1, 30))
def test_n_step_samples_equal_a_plain_list(collectors, stack, capacity, n_step, chunk):
    collector = collectors[stack]
    collector.env.reset(capacity)
    replay = Replay(collector.env.spec, 2, Window(0.5, n_step), {}, capacity=capacity, device="cpu")
    played = [[], []]
    for _ in range(60 // chunk):
        batch, _ = collector.collect(chunk)
        replay.add(batch)
        for time, copy in np.ndindex(chunk, 2):
            played[copy].append(batch.map(lambda tensor, at=(time, copy): tensor[at]))
    where = {
        step.obs["obs"].numpy().tobytes(): (c, t)
        for c in (0, 1)
        for t, step in enumerate(played[c])
    }
    obs, later, data = replay.read(*replay.draw(100))
    for row in range(100):
        copy, time = where[obs["obs"][row].numpy().tobytes()]
        reward, discount = 0, 1
        for step in played[copy][time : time + n_step]:
            reward, discount = reward + discount * step.reward, discount * 0.5 * ~step.terminated
            if step.done:
                break
        assert torch.equal(later["obs"][row], step.next_obs["obs"])
        assert data["action"][row] == played[copy][time].action
        torch.testing.assert_close((data["reward"][row], data["discount"][row]), (reward, discount))


def test_sequences_stay_within_one_episode_and_short_of_the_write_point():
    sizes = "env.count=1 buffer.capacity=11 net.sequence_length=3 algo.burn_in=2 algo.n_step=2"
    algorithm = build(
        "algo=r2d2 algo.gamma=0.5 algo.warmup=99",
        sizes,
        toy("Counter", length=4, action="discrete"),
    )
    for number in range(39):
        batch, _ = algorithm.collector.collect(1)
        batch.reward.fill_(1 + number // 4)
        algorithm.replay.add(batch)
    _, later, data = algorithm.replay.read(*algorithm.replay.draw(200))
    times, valid = later["obs"].view(7, 200), data["valid"].view(3, 200)
    rewards = data["reward"].view(3, 200)
    for column in range(200):
        start, episode = int(times[2, column]), 10 if rewards[0, column] in (10, 15) else 9
        end = 3 if episode == 10 else 4
        assert valid[:, column].tolist() == [start + k < end for k in range(3)]
        for k in range(int(valid[:, column].sum())):
            taken = min(2, end - start - k)
            assert rewards[k, column] == episode * (1, 1.5)[taken - 1]
            assert data["discount"][k * 200 + column] == 0.5**taken
            assert later["obs"][data["successor"][k * 200 + column]] == start + k + taken


@pytest.mark.parametrize("size", [1, 31, 33, 1500])
def test_the_tree_equals_a_running_sum(size):
    generator, tree = np.random.default_rng(size), PriorityTree(size)
    for _ in range(3):
        priorities = generator.random(size) * (generator.random(size) < 0.7)
        priorities[size // 2] = 0.5
        tree.set(np.arange(size), priorities)
    shares = np.append(generator.random(500), 0)
    expected = np.searchsorted(priorities.cumsum(), shares * priorities.sum(), "right")
    assert (tree.find(shares) == expected).all() and priorities[tree.find(np.ones(1))] > 0
    assert tree.smallest == priorities[priorities > 0].min()


@pytest.mark.parametrize("normalize", ["all", "batch"])
def test_priorities_set_the_odds_and_the_weights(normalize):
    settings = (
        f"buffer.alpha=0.5 buffer.beta=0.2 buffer.anneal_steps=100 buffer.normalize={normalize}"
    )
    algorithm = build("algo=dqn env=cartpole env.count=1", settings)
    replay = algorithm.replay
    replay.add(algorithm.collector.collect(4)[0])
    rows = np.flatnonzero(replay.ring.is_step)
    replay.update(rows, torch.tensor([0.0, 1, 4, 25]))
    replay.schedule(50, 1000)
    drawn, weights = replay.draw(80)
    assert [(drawn == row).sum() for row in rows] == pytest.approx([0, 10, 20, 50], abs=1)
    smallest = 1e-3 if normalize == "all" else 1
    assert weights[drawn == rows[3]] == pytest.approx((smallest / 5) ** 0.6, rel=1e-3)
    replay.add(algorithm.collector.collect(1)[0])
    assert replay.tree.leaves[rows[3] + 1] == pytest.approx(5)


def test_a_million_atari_steps_take_under_7_6_gb(monkeypatch):
    monkeypatch.setattr("manyhead.buffers.ring._require_memory", lambda *_: None)
    # Pages that are never written take no memory, so this runs on a small machine too.
    replay = build("algo=dqn env=seaquest buffer.capacity=1048576").replay
    ring, tree = replay.ring, replay.tree
    arrays = [
        *ring.columns.values(),
        ring.reward,
        ring.terminated,
        ring.is_step,
        *tree.sums,
        *tree.minima,
    ]
    assert 7.39e9 < sum(array.nbytes for array in arrays) < 7.6e9


def test_a_buffer_that_cannot_fit_is_refused_with_the_estimate():
    with pytest.raises(SettingError, match=r"buffer.capacity=.* needs 7,0\d\d\.\d GB"):
        build("algo=dqn env=seaquest buffer.capacity=1e9")


def test_frames_that_do_not_shift_are_refused():
    with pytest.raises(EnvError, match="does not shift"):
        iterate(
            build(
                "algo=dqn env.stacked_frames=16", toy("Spaces", obs="image"), "buffer.capacity=999"
            ),
            1,
        )


def test_only_the_rows_in_use_are_saved(tmp_path):
    run(tmp_path, "algo=dqn env=cartpole buffer.capacity=1e6")
    assert RunFolder(tmp_path).last.stat().st_size < 200_000


def test_an_episodes_first_step_is_replayed_as_often_as_its_last():
    sizes = "env.count=1 net.sequence_length=4 algo.warmup=999 buffer.capacity=999"
    dreamer = iterate(
        build("algo=dreamer net.normalize=false", sizes, toy("Counter", length=12)), 9
    )
    _, later, data = next(dreamer.replay.windows(1, 4000, dreamer.device))[1]
    times = later["obs"][: len(data["valid"]), 0][data["valid"]]
    counts = torch.bincount(times.long())
    assert len(counts) == 12 and counts.min() > 0.4 * counts.max()  # not the 1 in 4 of plain draws
