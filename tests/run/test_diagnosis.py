"""A run says when it went wrong, and a healthy one says nothing."""

import re
from pathlib import Path

import pytest
from support import build, config_of, run, split, toy

from manyhead.cli.main import main
from manyhead.run.diagnosis import diagnose

FLAT, RISING = [10, 11, 9, 10, 11, 10, 9, 11, 10, 9, 11, 10], list(range(10, 130, 10))


def warnings_for(overrides, returns, **columns):
    """`columns` are metrics: one value for every row, or a list."""
    rows = [{"env_steps": 1000 * n, "train/return_mean": r} for n, r in enumerate(returns)]
    for name, values in columns.items():
        for n, row in enumerate(rows):
            row[name.replace("__", "/")] = values[n] if isinstance(values, list) else values
    return diagnose(rows, build(overrides), config_of(overrides)[0], Path("best.ckpt"))


def test_a_fall_from_the_best_policy_names_its_checkpoint():
    scores = [-876, -261, -740, -662, -412]
    (warning,) = warnings_for("algo=ppo", [-1200, -900, -600, -500, -450], eval__score=scores)
    assert "-412, against -261 at step 1,000" in warning and "best.ckpt" in warning


def test_a_fall_within_the_noise_of_evaluation_is_not_reported():
    noisy = {"eval__score": [-876, -150, -190], "eval__score_error": 20}
    assert not warnings_for("algo=ppo", [-1200, -300, -200], **noisy)


@pytest.mark.parametrize(
    ("overrides", "symptom", "words"),
    [
        ("algo=ppo env=cartpole", {"learn__entropy": 0.001}, "collapsed.*algo.entropy_coeff"),
        ("algo=sac", {"learn__entropy": -4}, "collapsed.*algo.target_entropy"),
        ("algo=ppo", {"train__actions_at_bounds": 0.95}, "95% of the.*algo.bounds_coeff"),
        ("algo=ppo", {"learn__explained_variance": -0.1}, "critic explained.*net=lstm"),
    ],
)
def test_a_cause_is_named_only_if_learning_stalled(overrides, symptom, words):
    (warning,) = warnings_for(overrides, FLAT, **symptom)
    assert re.search(words, warning)
    assert not warnings_for(overrides, RISING, **symptom)


def test_a_reward_that_never_varies_is_reported(tmp_path):
    (warning,) = run(tmp_path, "algo=ppo steps=240", toy("Counter", reward=0))["warnings"]
    assert "reward never varied" in warning and "algo.entropy_coeff" in warning


def test_the_summary_says_that_no_episode_ended(tmp_path, capsys):
    small = "algo=ppo steps=50 env.count=1 eval.episodes=0"
    main(["train", *split([small, toy("Counter", length=999)]), f"hydra.run.dir={tmp_path}"])
    assert "Warning: No episode ended" in capsys.readouterr().out


def test_a_run_that_ends_within_its_warmup_says_so(tmp_path):
    (warning,) = run(tmp_path, "algo=sac steps=96 algo.warmup=500")["warnings"]
    assert "Nothing was learned" in warning and "algo.warmup, which is 500" in warning


def test_a_tail_of_few_episodes_is_reported(tmp_path):
    small = "algo=ppo measure=episode_cvar measure.level=0.5 env.count=4 algo.steps_per_env=100"
    for steps, expected in ((400, ["the worst 100 of 200."]), (4000, [])):
        given = f"{small} steps={steps} algo.epochs=1 eval.episodes=0", toy("Counter", length=2)
        warnings = " ".join(run(tmp_path / str(steps), *given)["warnings"])
        assert re.findall(r"the worst \d+ of \d+\.", warnings) == expected


def test_a_healthy_run_has_no_warning(tmp_path):
    small = "algo=ppo env=cartpole steps=12000 env.count=4 eval.every=4000 algo.batch_count=2"
    result = run(tmp_path, small, tiny=False)
    assert result["return_mean"] > 100 and result["warnings"] == []
