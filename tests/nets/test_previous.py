"""Recurrent Q-networks that are shown the previous action and reward."""

import numpy as np
import pytest
import torch
from support import build, iterate, replayed, run, toy
from torch.testing import assert_close

from manyhead import load_policy
from manyhead.cli.main import main
from manyhead.errors import SettingError
from manyhead.pieces.policy import MEMORY

BOTH = "algo=r2d2 net.previous_reward=true"


@pytest.mark.parametrize("overrides", ["algo=r2d2 env=cartpole", "algo=qmix"])
def test_the_next_embedding_depends_on_the_action_that_was_taken(overrides):
    algorithm = build(overrides)
    policy, rows = algorithm.policy, algorithm.collector.collect(1)[0].rows()
    reader, view, going_on = policy.actor.reader, policy.view(rows.obs, {}), ~rows.first
    embeddings = [
        reader.forward(view, reader.after_action(policy.initial(2)[MEMORY], action), going_on)[0]
        for action in (torch.zeros_like(rows.action), torch.ones_like(rows.action))
    ]
    assert not torch.allclose(*embeddings)


@pytest.mark.parametrize(
    "overrides", [f"{BOTH} algo.reward_scale=3 {toy('Frames')}", "algo=qmix env=spread"]
)
def test_replay_reaches_the_memory_that_acting_had(overrides):
    algorithm = build(overrides, "algo.warmup=999 net.normalize=false algo.burn_in=0")
    batch = algorithm.collector.collect(12)[0]
    algorithm.store(batch)
    reader, steps = algorithm.policy.actor.reader, replayed(algorithm, 30)
    _, after = reader.forward(steps.whole, steps._start(reader, True), steps.data["first"])
    size, valid = reader.reader.memory_size, steps.data["valid"]
    # The memory before a stored step is the memory after the one that came before it.
    carried = after[: len(valid) - 30][valid[30:], :size]
    stored = batch.extras[MEMORY].flatten(0, 1)[:, :size]
    assert len(carried) > 30
    assert_close((carried[:, None] - stored).abs().amax(-1).amin(-1), torch.zeros(len(carried)))


def test_a_policy_that_reads_the_reward_asks_for_it_and_exports_it(tmp_path):
    run(tmp_path, BOTH, "env=cartpole")
    policy, obs = load_policy(tmp_path), np.zeros(4, np.float32)
    _, state = policy.predict(obs)
    with pytest.raises(SettingError, match="reward=REWARD"):
        policy.predict(obs, state)
    paid, unpaid = (policy.predict(obs, state, reward=reward)[1][MEMORY] for reward in (5, 0))
    assert not np.allclose(paid, unpaid)
    main(["export", str(tmp_path), "--output", str(tmp_path / "policy.onnx")])
    assert b"reward" in (tmp_path / "policy.onnx").read_bytes()


@pytest.mark.parametrize("key", ["previous_action", "previous_reward"])
def test_an_algorithm_that_would_ignore_them_refuses(key):
    with pytest.raises(SettingError, match=f"net.{key} works only"):
        iterate(build(f"algo=ppo net=lstm net.{key}=true"), 1)
