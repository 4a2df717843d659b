"""What each release stored still opens, and the public names are all there."""

import json
import shutil
from importlib import import_module

import optuna
import pytest
import torch
from record_fixtures import FAMILIES, FIXTURES, STUDY, actions_on
from support import command, rows_of, run

import manyhead
from manyhead.cli.main import main
from manyhead.storage.checkpoint import FORMAT

FORMATS = [f"format_{number}" for number in range(1, FORMAT + 1)]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_run_acts_as_it_did_and_evaluates_and_resumes(tmp_path, capsys, version, family):
    folder = shutil.copytree(FIXTURES / version / family, tmp_path / "run")
    probe, rows = torch.load(folder / "probe.pt"), rows_of(folder)
    for name in ("last", "best"):
        policy = manyhead.load_policy(folder / "checkpoints" / f"{name}.ckpt").policy
        torch.testing.assert_close(
            actions_on(policy, probe["obs"]), probe["action"], atol=1e-5, rtol=0
        )
    main(["eval", str(folder), "--episodes", "2", "--json"])
    assert len(json.loads(capsys.readouterr().out)["returns"]) == 2
    steps = int(rows[-1]["env_steps"]) + 50
    result = manyhead.resume(folder, [f"steps={steps}"], quiet=True)
    assert result["status"] == "finished" and result["env_steps"] >= steps
    assert all(old.items() <= new.items() for old, new in zip(rows, rows_of(folder), strict=False))


@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_study_takes_more_trials(tmp_path, version):
    shutil.copytree(FIXTURES / version / "study", tmp_path / "study")
    code, output = command(*STUDY, "search.trials=3", cwd=tmp_path)
    assert code == 0, output
    study = optuna.load_study(study_name="manyhead", storage=f"sqlite:///{tmp_path}/study/study.db")
    assert [trial.state.name for trial in study.trials] == ["COMPLETE"] * 3


def test_a_study_keeps_the_defaults_that_it_began_with(tmp_path, monkeypatch):
    study = [word.replace("a2c", "ppo") for word in STUDY] + ["algo.steps_per_env=8"]
    monkeypatch.chdir(tmp_path)
    main([*study, "search.trials=1"])
    first = tmp_path / "study/trial_0/seed_0/config.yaml"
    first.write_text(first.read_text().replace("clip_ratio: 0.2", "clip_ratio: 0.37"))
    main([*study, "search.trials=2"])
    assert "clip_ratio: 0.37" in (tmp_path / "study/trial_1/seed_0/config.yaml").read_text()


@pytest.mark.parametrize("version", FORMATS)
def test_every_released_module_and_name_can_be_imported(version):
    missing = []
    for module, *names in map(
        str.split, (FIXTURES / version / "names.txt").read_text().splitlines()
    ):
        missing += [(module, name) for name in names if not hasattr(import_module(module), name)]
    assert not missing


def test_a_released_path_gives_the_same_object_and_trains(tmp_path):
    from manyhead.envs.copies import Copies

    from manyhead.envs.backends.sync import SyncBackend

    assert Copies is SyncBackend
    old = "env=gym env.id=manyhead.envs.risky:RiskyRoutes critic._target_=manyhead.pieces.critics.QuantileCritic"
    run(tmp_path, "algo=dppo", old)
    assert manyhead.resume(tmp_path, [old.split()[1], "steps=240"], quiet=True)["env_steps"] == 240


def test_every_public_name_resolves():
    assert [getattr(manyhead, name).__name__ for name in manyhead.__all__] == manyhead.__all__
