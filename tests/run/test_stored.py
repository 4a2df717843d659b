"""Damaged and edited runs, timely saves, and commands that are run again."""

import os
import random
import signal
from pathlib import Path

import pytest
from support import Killed, assert_same, assert_same_run, kill_at, run, toy

from manyhead import resume
from manyhead.cli.main import main
from manyhead.errors import StorageError
from manyhead.run.loggers.logger import Logger
from manyhead.storage.checkpoint import read_checkpoint
from manyhead.storage.folder import RunFolder

PLAN = "algo=sac checkpoint.every=48"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_flipped_bit_is_refused_or_harmless_and_the_checkpoint_before_is_offered(tmp_path):
    run(tmp_path / "whole", PLAN)
    run(tmp_path / "run", PLAN)
    last, refused = RunFolder(tmp_path / "run").last, 0
    sound, original = last.read_bytes(), read_checkpoint(last)["state_dict"]
    for place in random.Random(0).sample(range(len(sound)), 40):
        last.write_bytes(sound[:place] + bytes([sound[place] ^ 16]) + sound[place + 1 :])
        try:
            assert_same(read_checkpoint(last)["state_dict"], original)  # it was in the padding
        except StorageError:
            refused, damaged = refused + 1, last.read_bytes()
    assert refused > 20
    last.write_bytes(damaged)
    with pytest.raises(StorageError, match="damaged.*resume=.*previous.ckpt"):
        resume(tmp_path / "run")
    main(["train", f"resume={last.with_name('previous.ckpt')}"])
    assert_same_run(tmp_path / "whole", tmp_path / "run")


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_deleted_checkpoint_is_refused_with_nothing_changed(tmp_path, is_killed):
    try:
        run(tmp_path, PLAN, listeners=[kill_at(96 if is_killed else 999)])
    except Killed:
        assert is_killed
    RunFolder(tmp_path).last.unlink()
    before = contents(tmp_path)
    with pytest.raises(StorageError, match="is missing, and starting again would overwrite"):
        resume(tmp_path)
    assert contents(tmp_path) == before


def test_an_edited_config_is_refused_until_it_is_passed_as_an_override(tmp_path):
    run(tmp_path, PLAN)
    config = RunFolder(tmp_path).config
    config.write_text(config.read_text().replace("steps: 192", "steps: 240"))
    before = contents(tmp_path)
    with pytest.raises(StorageError, match="as an override: steps=240$"):
        resume(tmp_path)
    assert contents(tmp_path) == before
    assert resume(tmp_path, ["steps=240"], quiet=True)["env_steps"] == 240


def test_a_long_run_saves_by_the_clock(tmp_path, monkeypatch):
    monkeypatch.setattr("manyhead.run.callbacks.saving.LONGEST_WAIT", 0)
    with pytest.raises(Killed):
        run(tmp_path, "algo=sac checkpoint.every=1e6", listeners=[kill_at(72)])
    assert read_checkpoint(tmp_path)["env_steps"] == 24  # the next would cost over 2% of the time


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="it reads Linux's list of maps")
def test_a_resumed_run_does_not_keep_its_checkpoint_mapped(tmp_path):
    run(tmp_path, PLAN)
    maps = []
    resume(tmp_path, ["steps=216"], [lambda *_: maps.append(Path("/proc/self/maps").read_text())])
    assert maps and str(tmp_path) not in maps[0]


def test_a_schedulers_warning_saves_and_then_reaches_the_launcher(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {"NTASKS": "4", "JOB_NAME": "job", "JOB_ID": "1", "PROCID": "0"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    heard = []
    before = signal.signal(
        signal.SIGUSR2, lambda *_: heard.append(read_checkpoint("run")["env_steps"])
    )
    try:
        result = run("run", PLAN, listeners=[lambda *_: os.kill(os.getpid(), signal.SIGUSR2)])
    finally:
        signal.signal(signal.SIGUSR2, before)
    assert (
        result["status"] == "interrupted" and heard == [24] and len(list(tmp_path.iterdir())) == 1
    )


def test_the_same_command_again_skips_what_is_finished_and_resumes_the_rest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MANYHEAD_ALLOW", "")
    grid = f"train -m algo=a2c {toy('Toll')} steps=640 eval.every=0 seed=0,1,2".split()
    main([*grid, "hydra.sweep.dir=whole"])
    rows = []

    def row(self, row):
        rows.append(row)
        if len(rows) == 8:
            raise Killed

    monkeypatch.setattr(Logger, "row", row)
    with pytest.raises(Killed):
        main([*grid, "hydra.sweep.dir=broken"])
    finished = contents(tmp_path / "broken/0")
    main([*grid, "hydra.sweep.dir=broken"])
    assert contents(tmp_path / "broken/0") == finished and len(rows) == 16
    for job in "012":
        assert_same_run(tmp_path / "whole" / job, tmp_path / "broken" / job)
    with pytest.raises(SystemExit, match="settings differ in algo.gamma"):
        main([*grid, "algo.gamma=0.5", "hydra.sweep.dir=broken"])


def test_no_loggers_failure_ends_a_run(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(Logger, "row", lambda *_: 1 / 0)
    assert run(tmp_path, PLAN)["status"] == "finished" and caplog.text.count("row() failed") == 1
