"""`Env.call`, `Env.set`, signals and episode sums, through every back end."""

import pytest
import torch
from support import Killed, assert_same_run, build, iterate, kill_at, rows_of, run, toy
from toy_parts import At

from manyhead import resume
from manyhead.errors import SettingError

BACKENDS = [
    toy("Toll"),
    f"{toy('Toll')} env.workers=2",
    *(toy("Tolls", mode=mode) for mode in ("NextStep", "SameStep", "Disabled")),
]


@pytest.mark.parametrize("backend", BACKENDS)
def test_calls_attributes_signals_and_sums(backend):
    algorithm = build("algo=a2c", backend)
    env = algorithm.env
    env.set("gain", 4.0)
    assert env.call("gain") == [4, 4] and env.call("scaled_gain", factor=2) == [8, 8]
    env.watch(["cost", "clock/time"])
    batch = iterate(algorithm, 1).batch
    taken = batch.action[..., 0] * batch.valid
    assert torch.equal(batch.signals["cost"], taken) and torch.equal(batch.reward, 4 * taken)
    assert batch.signals["clock/time"][:5, 0].tolist() == [1, 2, 3, 4, 5]
    assert len(algorithm.episodes) == 4
    for episode in algorithm.episodes:
        assert (episode.sums["clock/time"], episode.info["clock/time"]) == (15, 5)
        assert 4 * episode.sums["cost"] == episode.total_reward
    algorithm.close()


@pytest.mark.parametrize("backend", [*BACKENDS[:3], "env=cartpole"])
def test_a_misspelt_attribute_is_refused_and_the_run_can_go_on(backend):
    algorithm = build("algo=a2c", backend)
    for attempt in (lambda: algorithm.env.set("gian", 1), lambda: algorithm.env.call("gian")):
        with pytest.raises(SettingError, match="no attribute 'gian'"):
            attempt()
    assert iterate(algorithm, 1).env_steps > 0
    algorithm.close()


@pytest.mark.parametrize(
    "task, name",
    [
        (toy("Toll"), "gain"),
        (f"{toy('Toll')} collector=inline", "gain"),
        ("env=pendulum env.backend=copies", "g"),
    ],
)
def test_a_change_in_mid_episode_resumes_exactly(tmp_path, caplog, task, name):
    plan = "algo=ppo algo.steps_per_env=2 steps=64 checkpoint.every=8", task
    change = At(1, lambda algorithm: algorithm.env.set(name, 3.0))
    run(tmp_path / "whole", *plan, callbacks=[change])
    with pytest.raises(Killed):
        run(tmp_path / "broken", *plan, callbacks=[change], listeners=[kill_at(12)])
    resume(tmp_path / "broken", quiet=True)
    assert_same_run(tmp_path / "whole", tmp_path / "broken")
    assert "cannot be restored" not in caplog.text
    run(tmp_path / "unchanged", *plan)
    assert rows_of(tmp_path / "whole") != rows_of(tmp_path / "unchanged")
