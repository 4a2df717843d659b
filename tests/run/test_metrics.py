"""Any metric can pick the best policy, stop a run, and rank trials and runs."""

import json

import optuna
import pytest
from support import assert_same_run, rows_of, run, toy

from manyhead import resume
from manyhead.cli.main import main
from manyhead.errors import SettingError
from manyhead.storage.checkpoint import read_checkpoint

# It learns to pay the toll, so its return rises while its cost and success get worse.
TOLL = f"algo=ppo {toy('Toll')} steps=480 algo.learning_rate=0.003 eval.every=48"
NOISY = f"{TOLL} eval.deterministic=false eval.episodes=60"


@pytest.mark.parametrize("metric", ["score", "info/is_success", "-info_sum/cost"])
def test_the_metric_picks_the_best_checkpoint(tmp_path, metric):
    run(tmp_path, NOISY, f"eval.metric={metric}")
    rows = [row for row in rows_of(tmp_path) if row["eval/score"]]
    assert all(row["eval/info_sum/cost"] == row["eval/return_mean"] for row in rows)
    assert all(row["train/info_sum/clock/time"] == "15.0" for row in rows)
    sign, column = -1 if metric[0] == "-" else 1, f"eval/{metric.lstrip('-')}"
    best = max(reversed(rows), key=lambda row: sign * float(row[column]))
    assert read_checkpoint(tmp_path / "checkpoints/best.ckpt")["env_steps"] == int(
        best["env_steps"]
    )
    assert (int(best["env_steps"]) > 240) == (metric == "score"), [row[column] for row in rows]


def test_a_run_finishes_at_its_target_and_a_higher_one_carries_it_on(tmp_path):
    result = run(tmp_path, NOISY, "eval.metric=info_sum/cost stop.at=3.5")
    costs = [float(r["eval/info_sum/cost"]) for r in rows_of(tmp_path) if r["eval/score"]]
    assert result["status"] == "finished" and max(costs[:-1]) < 3.5 <= costs[-1]
    assert resume(tmp_path, quiet=True)["env_steps"] == result["env_steps"] < 480
    assert resume(tmp_path, ["stop.at=6"], quiet=True)["env_steps"] == 480


def test_a_time_limit_interrupts_a_run_and_changes_nothing(tmp_path):
    run(tmp_path / "whole", TOLL)
    result = run(tmp_path / "timed", TOLL, "stop.minutes=1e-9")
    assert (result["status"], result["env_steps"]) == ("interrupted", 24)
    main(["train", f"resume={tmp_path / 'timed'}", "stop.minutes=null"])
    assert_same_run(tmp_path / "whole", tmp_path / "timed")


def test_a_misspelt_metric_is_refused_and_loses_nothing(tmp_path):
    with pytest.raises(SettingError, match="is not a metric"):
        run(tmp_path, TOLL, "eval.metric=success")
    with pytest.raises(SettingError, match="info/is_success"):
        run(tmp_path, TOLL, "eval.metric=info/success")
    assert read_checkpoint(tmp_path)["env_steps"] == 48
    assert resume(tmp_path, ["eval.metric=info/is_success"], quiet=True)["status"] == "finished"


def test_a_search_and_a_comparison_rank_by_the_metric(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = f"""train -m search=custom search.trials=2 search.objective=-info_sum/clock/time algo=a2c
        {toy("Toll")} steps=200 algo.gamma=interval(0.5,0.9) hydra.sweep.dir=study"""
    main(words.split())
    study = optuna.load_study(study_name="manyhead", storage=f"sqlite:///{tmp_path}/study/study.db")
    assert [trial.value for trial in study.trials] == [-15, -15]
    result = json.loads((tmp_path / "study/trial_0/seed_0/result.json").read_text())
    assert result["metrics"]["eval/info_sum/clock/time"] == 15
    capsys.readouterr()
    main(["compare", "study", "--metric", "info_sum/clock/time"])
    assert "info_sum/clock/time" in (output := capsys.readouterr().out) and " 15 " in output
