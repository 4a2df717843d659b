"""Studies that are restarted, whose trials die, or that start together."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import optuna
import pytest
from support import toy

from manyhead.cli.main import main
from manyhead.run.loggers.logger import Logger
from manyhead.search.settings import SearchSettings
from manyhead.search.study import open_study

STUDY = (
    "train -m search=custom algo=a2c steps=256 eval.every=0 eval.episodes=1 hydra.sweep.dir=study"
)
SWEEP = "algo.gamma=interval(0.5,0.9)"


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def states():
    study = optuna.load_study(
        study_name="manyhead", storage=f"sqlite:///{Path.cwd()}/study/study.db"
    )
    return [trial.state.name for trial in study.trials]


@pytest.mark.parametrize(
    "edit", ["env: {id: 'toys:Gamble'}", "env: {id: 'toys:Toll'}\nalgo: {value_coeff: 1}"]
)
def test_a_study_whose_config_file_has_changed_is_refused(tmp_path, edit):
    (tmp_path / "conf/env").mkdir(parents=True)
    words = [*STUDY.split(), SWEEP, "env=mine", "--config-dir", "conf"]
    (tmp_path / "conf/env/mine.yaml").write_text("# @package _global_\nenv: {id: 'toys:Toll'}")
    main([*words[:-2], "search.trials=1", *words[-2:]])
    (tmp_path / "conf/env/mine.yaml").write_text(f"# @package _global_\n{edit}")
    with pytest.raises(SystemExit, match=r"other settings \((env.id|algo.value_coeff)\)"):
        main([*words[:-2], "search.trials=2", *words[-2:]])


def test_a_trial_that_exits_fails_and_the_study_goes_on():
    with pytest.raises(SystemExit, match="No trial completed"):
        main([*STUDY.split(), SWEEP, *toy("Lethal", how="exit").split(), "search.trials=2"])
    assert states() == ["FAIL", "FAIL"]


def test_a_trial_that_keeps_killing_its_process_does_not_block_the_study(monkeypatch):
    class Died(BaseException):
        pass

    def die(code):
        raise Died

    words = [*STUDY.split(), SWEEP, *toy("Lethal", how="die").split(), "search.trials=1"]
    monkeypatch.setattr("toys.os", type("os", (), {"_exit": die}))
    for _ in range(2):
        with pytest.raises(Died):
            main([*words, "checkpoint.every=0"])
    with pytest.raises(SystemExit, match="No trial completed"):
        main([*words, "checkpoint.every=0"])
    assert states() == ["FAIL"]


def test_a_signal_in_a_trials_last_iteration_keeps_its_score_and_ends_the_sweep(monkeypatch):
    def row(self, row):
        if row["env_steps"] == 256:
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(Logger, "row", row)
    with pytest.raises(SystemExit) as stop:
        main([*STUDY.split(), SWEEP, *toy("Toll").split(), "search.trials=2"])
    assert stop.value.code == 143 and states() == ["COMPLETE"]


def test_sweeps_can_create_one_sqlite_file_together(tmp_path):
    plan = dict.fromkeys(SearchSettings.__annotations__, 1)
    search = SearchSettings(
        **plan | {"objective": "mean", "storage": "sqlite:///one.db", "study": "x"}
    )
    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(lambda _: open_study(search, tmp_path), range(4)))) == 4
