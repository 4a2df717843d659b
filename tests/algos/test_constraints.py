"""`constraint=lagrangian`."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import assert_resumes, build, iterate, rows_of, run, toy

from manyhead import EnvError, SettingError, load_policy, resume
from manyhead.algos.features.limits import PID, Limits
from manyhead.cli.main import main
from manyhead.storage.checkpoint import read_checkpoint

LIMITED = f"{toy('Toll')} constraint=lagrangian constraint.key=cost"


def test_the_multiplier_does_not_depend_on_the_units_of_the_cost():
    found = []
    for unit in (1, 1e4):
        pid = PID(np.array([unit * 25]), (0.5, 15, 0.5), least_gain=1)
        for cost in (50, 40, 45, 20, 30):
            pid.update(np.array([unit * cost]), 0.01, least_unit=0)
        found.append(pid.multipliers[0])
    assert found[0] == pytest.approx(found[1]) and found[0] > 0


def test_no_cost_is_not_printed_as_minus_zero():
    assert f"{Limits({'cost': 1}, 1.0).costs(np.zeros((5, 1)))[0]:g}" == "0"


def test_a_small_multiplier_moves_in_small_steps_and_a_large_one_as_usual():
    def after(total, least_gain):
        pid = PID(np.array([25]), (0.5, 15, 0.5), least_gain)
        pid.state[0] = total
        pid.update(np.array([50]), 0.01, least_unit=0)
        return pid.multipliers[0]

    assert after(0, 0.2) < 0.2 * after(0, 1) and after(3, 0.2) == after(3, 1) > 3


@pytest.mark.parametrize(
    ("algo", "limit", "cost", "pushes"),
    [
        ("sac", 100, 96, True),
        ("sac", 100, 94, False),
        ("sac", -100, -104, True),
        ("ppo", 100, 96, True),
        ("ppo", 100, 94, False),
    ],
)
def test_the_controller_aims_a_little_under_the_limit(algo, limit, cost, pushes):
    limiter = build(f"algo={algo}", LIMITED, f"constraint.limit={limit}").extensions["constraint"]
    limiter.latest = np.full((16, 1), cost)
    limiter._control(16, 0.01)
    assert (limiter.multipliers.item() > 0) == pushes


@pytest.mark.parametrize(("period", "change"), [(50, 0), (25, 1), (100, -0.5)])
def test_the_multiplier_of_a_rare_cost_rests_only_at_its_aim(period, change):
    """One episode in every `period` costs 7, so most windows hold no cost at all."""
    ppo = iterate(build("algo=ppo", LIMITED, "constraint.limit=0.14 steps=10000000"), 1)
    limiter = ppo.extensions["constraint"]
    limiter.pid.aims[:] = 0.14
    limiter.latest, limiter.smallest = np.zeros((16, 1)), np.array([7.0])
    limiter.pid.state[0], limiter.pid.gains = 0.5, (0, 10, 0)
    for index in range(200):
        ppo.episodes = [SimpleNamespace(sums={"cost": 7.0 * (index % period == 0)})]
        limiter.collected(ppo, ppo.batch)
    at_twice_the_limit = 10 * 200 * ppo.batch.valid.numel() / 1e7 * 0.02 * 16 / 3
    moved = (limiter.pid.multipliers[0] - 0.5) / at_twice_the_limit
    assert moved == pytest.approx(change, abs=0.01)


@pytest.mark.parametrize(
    ("plan", "event", "multiplier", "warned"),
    [
        ("algo=ppo", 1, 50, True),
        ("algo=ppo", 1, 2, False),
        ("algo=ppo", 0.04, 50, False),
        ("algo=ppo", np.inf, 50, False),
        ("algo=ppo algo.epochs=auto", 1, 50, False),
        ("algo=trpo", 1, 50, False),
    ],
)
def test_a_rare_cost_that_stays_high_gets_advice_on_the_passes(plan, event, multiplier, warned):
    limiter = iterate(build(plan, LIMITED, "constraint.limit=0.02"), 1).extensions["constraint"]
    limiter.smallest[:], limiter.pid.multipliers[:] = event, multiplier
    assert ("algo.epochs=auto" in "".join(limiter.diagnose())) == warned


@pytest.mark.parametrize(("schedule", "rate"), [("linear", 0.8e-3), ("fixed", 1e-3)])
def test_the_cost_critics_rate_follows_the_algorithms_schedule(schedule, rate):
    sac = build(f"algo=sac algo.schedule={schedule}", LIMITED, "constraint.limit=2 steps=240")
    critic = iterate(sac, 3).extensions["constraint"].critic
    assert critic.optimizer.rate.item() == pytest.approx(rate)


def test_with_replay_the_controllers_first_step_is_smaller():
    def first(algo):
        pid = build(f"algo={algo}", LIMITED, "constraint.limit=0").extensions["constraint"].pid
        pid.update(np.array([1.0]), 0.01, least_unit=0)
        return pid.multipliers[0]

    assert first("ppo") == pytest.approx(0.5 + 0.15 + 0.5)
    assert first("sac") == pytest.approx(0.1 * 0.15 + 0.1**1.5 * (0.5 + 0.5))


@pytest.mark.parametrize(
    "plan",
    [
        "algo=ppo steps=12000 env.count=10 algo.steps_per_env=20 algo.learning_rate=0.01",
        "algo=ppo steps=12000 env.count=10 algo.steps_per_env=20 algo.learning_rate=0.01 constraint.measure=cvar constraint.level=0.5",
        "algo=sac steps=18000 env.count=10 algo.steps_per_env=5 algo.batch_size=32 algo.learning_rate=0.01 buffer.capacity=2000",
    ],
    ids=["ppo", "ppo-cvar", "sac"],
)
def test_the_cost_ends_near_its_limit_where_it_would_be_five(tmp_path, plan):
    run(tmp_path, LIMITED, plan, "constraint.limit=2")
    costs = [float(row["learn/constraint/cost/cost"]) for row in rows_of(tmp_path)]
    assert np.mean(costs[len(costs) // 2 :]) == pytest.approx(2, abs=1.2 if "cvar" in plan else 0.6)


def test_the_best_policy_is_within_its_limits_or_the_run_says_so(tmp_path, capsys):
    plan = (
        "algo=ppo steps=480 eval.every=48 eval.deterministic=false eval.episodes=20 algo.learning_rate=0.003",
        LIMITED,
    )
    slack = "constraint.proportional_gain=0 constraint.integral_gain=0 constraint.derivative_gain=0"
    run(tmp_path / "a", *plan, slack, "constraint.limit=3.2")
    rows = [row for row in rows_of(tmp_path / "a") if row["eval/score"]]
    best = max(
        (row for row in rows[::-1] if float(row["eval/cost/cost"]) <= 3.2),
        key=lambda row: float(row["eval/score"]),
    )
    assert (
        read_checkpoint(tmp_path / "a/checkpoints/best.ckpt")["env_steps"]
        == int(best["env_steps"])
        < 480
    )
    assert (
        "No evaluated policy was within"
        in run(tmp_path / "b", *plan, "constraint.limit=-1")["warnings"][0]
    )
    main(["eval", str(tmp_path / "b")])
    main(["compare", str(tmp_path), "--output", str(tmp_path / "front.html")])
    printed = capsys.readouterr().out
    assert "over its limit of -1" in printed and "(3.2)" in printed
    assert (tmp_path / "front.html").read_text().count("<img") == 2
    assert "rests on under 10 episodes" in printed and "costliest" not in printed
    for steps in (528, 576):  # the evaluations under the earlier limit no longer count
        (warning,) = resume(tmp_path / "a", [f"steps={steps}", "constraint.limit=-1"])["warnings"]
        assert "No evaluated policy was within" in warning


def test_a_limit_on_the_tail_of_a_cost_is_named_as_such(tmp_path, capsys):
    run(tmp_path, "algo=ppo", LIMITED, "constraint.limit=9 constraint.measure=cvar")
    main(["eval", str(tmp_path), "--episodes", "5"])
    main(["compare", str(tmp_path)])
    assert capsys.readouterr().out.count("in the costliest 10% of episodes") == 2


@pytest.mark.parametrize("algo", ["dppo", "tqc"])
def test_several_constraints_resume_exactly(tmp_path, algo):
    several = "constraint=lagrangian constraint.key=[cost,clock/time] constraint.limit=[1,9] constraint.measure=cvar"
    assert_resumes(tmp_path, f"algo={algo}", toy("Toll"), several)


def test_a_missing_key_and_an_algorithm_without_an_actor_are_refused():
    with pytest.raises(EnvError, match="signal 'cost'"):
        iterate(build("algo=ppo constraint=lagrangian constraint.limit=1"), 1)
    with pytest.raises(SettingError, match="'constraint' does not work with DQN"):
        build("algo=dqn", LIMITED, "constraint.limit=1")


def test_ppo_keeps_exploring_under_a_limit_unless_told_otherwise():
    limited = (
        "algo=ppo constraint=lagrangian constraint.limit=1 steps=2000000",
        "env=hopper_limited",
    )
    ppo = build(*limited, tiny=False)
    assert (ppo.entropy_coeff, ppo.steps_per_env, ppo.batch_count) == (0.01, 512, 16)
    ppo = build(*limited, "algo.entropy_coeff=0 algo.steps_per_env=512", tiny=False)
    assert (ppo.entropy_coeff, ppo.batch_count) == (0, 8)
    for noise in ("exploration=gsde", "exploration.state_dependent=true"):
        assert build(*limited, noise, tiny=False).entropy_coeff == 0


def test_the_noise_fades_under_a_limit_and_resumes_exactly(tmp_path):
    plan = "algo=ppo env=hopper_limited constraint=lagrangian constraint.limit=1 steps=240"
    assert_resumes(tmp_path, plan)
    spread = load_policy(tmp_path / "whole").policy.exploration.change.exp()
    assert spread.tolist() == pytest.approx([0.15] * 3, abs=0.01)


def test_a_limit_is_judged_on_more_episodes_than_a_mean(tmp_path):
    run(tmp_path, "algo=ppo", LIMITED, "constraint.limit=2 eval.episodes=auto")
    assert read_checkpoint(tmp_path)["config"]["eval"]["episodes"] == 100
