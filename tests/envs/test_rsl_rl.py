"""Batched tensor simulators."""

import pytest
import torch
from support import assert_resumes, build, iterate, rows_of, run
from torch.utils._python_dispatch import TorchDispatchMode
from toy_robots import Points

from manyhead import EnvError, SettingError, load_policy
from manyhead.cli.main import main

POINTS = "env=rsl_rl env.id=toy_robots:Points"
WRAPPED = "env=rsl_rl env.id=toy_robots:Forwarding"
BOUNDED = f"{POINTS} env.action_bounds=[-1,1]"


def test_it_learns_in_one_simulator_and_is_evaluated_by_its_training_episodes(tmp_path, capsys):
    before, plan = (
        Points.made,
        "env.count=64 algo.steps_per_env=10 steps=12800 algo.learning_rate=0.02",
    )
    result = run(tmp_path, "algo=ppo", POINTS, plan, "eval.episodes=64 algo.epochs=8")
    rows = rows_of(tmp_path)
    assert Points.made == before + 1 and len(result["returns"]) == 64
    assert result["return_mean"] > -2.5 and float(rows[0]["train/return_mean"]) < -5
    assert (rows[0]["train/info/gain"], rows[0]["train/info_sum/cost"]) == ("0.5", "10.0")
    policy = load_policy(tmp_path)
    assert policy.spec.privileged == ("critic",) and policy.predict([0.5])[0] < 0
    main(["eval", str(tmp_path), "--episodes", "8"])
    assert "length_mean   10" in capsys.readouterr().out


@pytest.mark.parametrize("keeps_last", [False, True])
def test_a_lost_last_observation_is_bootstrapped_from_the_one_before_and_never_replayed(keeps_last):
    sac = iterate(build("algo=sac", BOUNDED, f"env.kwargs.keeps_last={keeps_last}"), 3)
    batch = sac.batch
    assert batch.next_obs["critic"][batch.truncated].unique().tolist() == [9 + keeps_last]
    obs, later, data = sac.replay.read(*sac.replay.draw(500))
    assert torch.equal(later["critic"], obs["critic"] + 1) and data["discount"].all()
    assert obs["critic"].max() == 8 + keeps_last


def test_the_number_of_waits_for_the_device_does_not_grow_with_the_steps(monkeypatch):
    class Counting(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), options=None):
            waits.extend(
                [operator] * any(name in str(operator) for name in ("_local_scalar", "nonzero"))
            )
            return operator(*arguments, **options or {})

    collector, waits, counts, to_numpy = (
        build("algo=ppo", POINTS).collector,
        [],
        [],
        torch.Tensor.numpy,
    )
    monkeypatch.setattr(
        torch.Tensor, "numpy", lambda t, **k: (waits.append("numpy"), to_numpy(t, **k))[1]
    )
    for steps in (2, 30):
        with Counting():
            collector.collect(steps)
        counts.append(len(waits))
    assert counts[1] == 2 * counts[0] > 0


def test_nan_is_found_at_the_end_of_the_iteration():
    with pytest.raises(EnvError, match="Copy 1, step 15: the reward is not finite"):
        iterate(build("algo=ppo", POINTS, "env.kwargs.breaks_at=15"), 2)


@pytest.mark.parametrize(
    "overrides", [f"algo=sac {BOUNDED}", f"algo=ppo net=gru {POINTS} env.curriculum.gain=[0.1,0.5]"]
)
def test_a_simulator_that_saves_itself_resumes_exactly(tmp_path, overrides):
    assert_resumes(tmp_path, overrides)


def test_a_curriculum_reaches_the_simulator_behind_a_wrapper():
    ppo = build("algo=ppo", WRAPPED, "env.curriculum.gain=[0.125,1.0]")
    assert ppo.env.backend.env.env.gain == 0.125
    with pytest.raises(SettingError, match="reads 'gain' from another object"):
        build("algo=ppo", WRAPPED, "env.kwargs.link=task env.curriculum.gain=[0.125,1.0]")


def test_logged_values_that_are_not_finite_are_left_out(tmp_path):
    metrics = run(tmp_path, "algo=ppo algo.steps_per_env=10", WRAPPED)["metrics"]
    assert metrics["eval/info/odd"] == 3 and "eval/info/no" not in metrics


@pytest.mark.parametrize("buffer", ["uniform", "prioritized"])
def test_a_replay_with_no_usable_step_is_an_error(buffer):
    lost = f"{WRAPPED} env.action_bounds=[-1,1] env.kwargs.instant=true buffer={buffer}"
    with pytest.raises(EnvError, match="final_obs"):
        iterate(build("algo=sac", lost), 9)


def test_hiding_groups_while_showing_all_is_refused():
    with pytest.raises(SettingError, match="no effect with env.show_all"):
        build("algo=ppo", POINTS, "env.show_all=true env.privileged=[critic]")
