"""Randomised attributes, curricula, hardware-like wrappers, and evaluation in other environments."""

import csv

import numpy as np
import pytest
from support import assert_resumes, build, iterate, robot, rows_of, run, toy
from toy_robots import Windy
from toys import Counter, Toll

from manyhead import SettingError, load_policy
from manyhead.algos.lightning.metrics import EpisodeMeans
from manyhead.cli.main import main
from manyhead.envs.env import Episode
from manyhead.envs.hardware import ActionDelay, ObservationHistory, ObservationNoise

WINDY = f"algo=ppo {robot('Windy')}"


def test_attributes_are_drawn_for_each_episode_and_shown_to_the_critic_alone():
    draws = "+env.randomize.mass=[1,3] env.randomize.masses=[2,4] env.randomize.legs=[3,4]"
    ppo = iterate(build(WINDY, draws, "env.show_draws=critic algo.steps_per_env=60"), 1)
    masses = ppo.batch.obs["randomized/mass"][..., 0].T.reshape(6, 20)
    assert (masses == masses[:, :1]).all() and len(masses.unique()) == 6 and masses.min() >= 1
    assert sorted(e.info["mass"] for e in ppo.episodes) == pytest.approx(masses.unique().tolist())
    assert ppo.env.call("masses")[0] == pytest.approx([ppo.env.obs["randomized/masses"][0, 0]] * 2)
    assert {type(legs) for legs in ppo.env.call("legs")} == {int}
    assert (ppo.policy.actor.reader.width, ppo.estimator.critic.reader.width) == (2, 5)


def test_a_policy_that_was_trained_with_shown_draws_takes_the_plain_observation(tmp_path):
    assert_resumes(tmp_path, "algo=ppo env=pendulum env.randomize.g=[8,12] env.show_draws=critic")
    assert load_policy(tmp_path / "whole").predict(np.zeros(3))[0].shape == (1,)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("env.randomize.mas=[1,2]", "Did you mean 'mass'"),
        ("env.randomize.mass=[2,1]", "must be .LOW,HIGH."),
        ("env.show_draws=critic", "no effect"),
        ("env.curriculum.mass={start:1,end:2,metric:x}", "a metric and a threshold"),
        ("env.curriculum.mass=3", "must be .START,END."),
        ("env.curriculum.masses=[1,2]", "must be a number"),
        ("env.curriculum.model.mass=[1,2]", "cannot be dotted"),
        ("env.curriculum.mas=[1,2]", "no attribute 'mas'"),
    ],
)
def test_what_would_have_no_effect_is_refused(overrides, message):
    with pytest.raises(SettingError, match=message):
        build(WINDY, overrides)


def test_a_curriculum_moves_by_steps_resumes_exactly_and_evaluates_the_final_task(tmp_path):
    assert_resumes(tmp_path, WINDY, "+env.curriculum.mass=[1,5] eval.every=24")
    rows = rows_of(tmp_path / "whole")
    assert [float(row["learn/curriculum/mass"]) for row in rows[:5]] == [2, 3, 4, 5, 5]
    assert {row["eval/info/mass"] for row in rows} == {"5.0"}


def test_a_curriculum_by_success_solves_a_sparse_task_that_its_control_does_not(tmp_path):
    plan = f"algo=ppo {robot('Corridor')} steps=4000 algo.steps_per_env=50 algo.learning_rate=0.02"
    moving = "env.curriculum.distance={start:1,end:12,levels:4,metric:info/is_success,threshold:0.6,episodes:10}"
    assert run(tmp_path / "moving", plan, moving)["metrics"]["eval/length_mean"] == 12
    run(tmp_path / "control", plan)
    assert {row["train/return_mean"] for row in rows_of(tmp_path / "control")} == {"0.0"}


def test_a_value_given_for_evaluation_is_not_drawn_again(tmp_path, capsys):
    run(tmp_path, "algo=a2c env=pendulum env.randomize.g=[2,5] env.show_draws=critic")
    main(["eval", str(tmp_path), "env.kwargs.g=8,12", "--episodes", "1"])
    low, high = (
        line.split()[1] for line in capsys.readouterr().out.splitlines() if line[:2] in ("8 ", "12")
    )
    assert low != high


def test_delay_noise_and_history():
    delayed = ActionDelay(Toll(), delay=2)
    delayed.reset(seed=0)
    assert [delayed.step(action)[1] for action in (1, 0, 1, 0, 0)] == [0, 0, 1, 0, 1]
    history = ObservationHistory(Counter(), length=3)
    seen = [history.reset(seed=0)[0], *(history.step([2])[0] for _ in range(3))]
    assert np.array(seen).tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 2], [1, 2, 3]]
    noisy = ObservationNoise(Windy(strength=0), std=0.5, keys=["wind"])
    seen = [noisy.reset(seed=seed)[0] for seed in range(300)]
    assert np.std([obs["wind"] for obs in seen]) == pytest.approx(0.5, rel=0.15)
    assert not any(obs["place"] for obs in seen) and noisy.reset(seed=0)[0] == seen[0]


def test_the_wrappers_resume_exactly(tmp_path, caplog):
    names = "ActionDelay", "ObservationNoise,std:0.1", "ObservationHistory,length:2"
    wrappers = ",".join(f"{{_target_:manyhead.envs.hardware.{name}}}" for name in names)
    assert_resumes(
        tmp_path,
        "algo=a2c",
        toy("SelfSaving", length=7),
        f"env.wrappers=[{wrappers}] env.randomize.delay=[0,3]",
    )
    assert "cannot be restored" not in caplog.text


def test_evaluation_can_be_in_another_environment_and_over_a_grid(tmp_path, capsys):
    for seed in (0, 1):
        result = run(
            tmp_path / f"runs/{seed}",
            "algo=a2c",
            toy("Counter"),
            f"eval.kwargs.reward=3 seed={seed}",
        )
    assert (
        result["returns"] == [15, 15]
        and rows_of(tmp_path / "runs/1")[0]["train/return_mean"] == "5.0"
    )
    grid = ["env.kwargs.length=range(2,4)", "env.kwargs.end=truncated,'=1+1'", "--episodes", "2"]
    main(["eval", str(tmp_path / "runs/0"), *grid, "--output", str(tmp_path / "grid.csv")])
    with (tmp_path / "grid.csv").open(newline="") as file:
        rows = [
            (r["env.kwargs.length"], r["env.kwargs.end"], r["return_mean"])
            for r in csv.DictReader(file)
        ]
    assert rows == [
        ("2", "truncated", "6.0"),
        ("2", "'=1+1", "6.0"),
        ("3", "truncated", "9.0"),
        ("3", "'=1+1", "9.0"),
    ]
    main(["compare", str(tmp_path / "runs"), *grid, "--output", str(tmp_path / "grid.html")])
    page = (tmp_path / "grid.html").read_text()
    assert page.count("<tr>") == 9 and "data:image/svg" in page
    with pytest.raises(SystemExit, match="only keys of env"):
        main(["eval", str(tmp_path / "runs/0"), "algo.gamma=0.5"])
    with pytest.raises(SettingError, match="through eval.kwargs"):
        build("algo=a2c", toy("Counter"), "eval.kwargs.action=box")


@pytest.mark.parametrize("name", ["gains", "motor.gain"])
def test_a_draw_into_what_all_copies_share_is_refused(name):
    with pytest.raises(SettingError, match="all copies of the environment share"):
        build("algo=ppo", robot("Sharing"), f"env.randomize.{name}=[1.0,2.0]")


def test_a_curriculum_that_falls_short_says_so(tmp_path, capsys):
    moving = "env.curriculum.distance={start:9,end:12,metric:info/is_success,threshold:0.9}"
    result = run(tmp_path, "algo=ppo", robot("Corridor"), moving)
    assert any("reached only level 0 of 20" in line for line in result["warnings"])
    main(["eval", str(tmp_path), "env.curriculum.distance=[1,1]", "--episodes", "1"])
    assert ["length_mean", "1"] in map(str.split, capsys.readouterr().out.splitlines())


def test_a_flag_that_is_given_only_when_true_is_warned_of(caplog):
    def row(*infos):
        return EpisodeMeans(Episode(0, 0.0, 1, info, {}) for info in infos).row("eval")

    assert row({"won": 1.0}, {"won": 0.0}, {"won": 0.0, "lap": 7.0})["eval/info/lap"] == 7
    assert not caplog.text
    row({"landed": 1.0}, {})
    assert "info/landed is the mean over only those episodes" in caplog.text
