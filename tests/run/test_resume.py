"""Exact resume: the conformance test of every algorithm, and what resuming accepts."""

import json
import os
import shutil
import signal
import time

import pytest
import torch
from support import (
    Killed,
    assert_same_run,
    command,
    env_for,
    in_process,
    kill_at,
    rows_of,
    run,
    start,
    toy,
)

from manyhead.config.catalog import options
from manyhead.errors import SettingError, StorageError
from manyhead.run.resuming import resume
from manyhead.storage.checkpoint import read_checkpoint
from manyhead.storage.folder import RunFolder

PLAN = "steps=480 checkpoint.every=120 eval.every=200 log.every=50"


def assert_resumes_exactly(tmp_path, overrides):
    whole = run(tmp_path / "whole", PLAN, overrides)
    with pytest.raises(Killed):
        run(tmp_path / "broken", PLAN, overrides, listeners=[kill_at(200)])
    assert 0 < read_checkpoint(tmp_path / "broken")["env_steps"] < 200
    with pytest.raises(Killed):
        resume(tmp_path / "broken", listeners=[kill_at(400)])
    assert resume(tmp_path / "broken")["returns"] == whole["returns"]
    assert_same_run(tmp_path / "whole", tmp_path / "broken")


@pytest.mark.parametrize("algo", options("algo"))
def test_every_algorithm_resumes_bit_for_bit(tmp_path, algo):
    assert_resumes_exactly(tmp_path, f"algo={algo} {env_for(algo)} {in_process(algo)}")


@pytest.mark.parametrize(
    "overrides",
    [
        "algo=ppo env=hopper algo.schedule=adaptive algo.kl_penalty=0.2",
        "algo=ppo env=lunarlander net=gru",
        "algo=dppo env=halfcheetah exploration=gsde exploration.sample_period=7",
        "algo=dppo env=risky critic=implicit measure=conditioned_cvar",
        "algo=sac env=cartpole buffer=prioritized",
        "algo=iqn env=minatar_breakout",
        "algo=iqn env=seaquest buffer.capacity=600 algo.updates=1",
        "algo=a2c env=cartpole env.workers=2",
        "algo=ppo net=lstm collector=inline",
        "algo=es collector=inline",
        "algo=sac collector=inline collector.order=fixed",
        f"algo=a2c {toy('SelfSaving', length=7)}",
    ],
)
def test_pieces_and_simulators_resume_bit_for_bit(tmp_path, overrides, caplog):
    assert_resumes_exactly(tmp_path, overrides)
    assert "cannot be restored" not in caplog.text


def test_evaluating_and_saving_do_not_change_what_is_learned(tmp_path):
    run(tmp_path / "a", "algo=dppo eval.every=0")
    run(tmp_path / "b", "algo=dppo eval.every=24 checkpoint.every=24 eval.deterministic=false")
    a, b = (read_checkpoint(tmp_path / name)["state_dict"] for name in "ab")
    assert torch.equal(a["policy.actor.output.weight"], b["policy.actor.output.weight"])


@pytest.mark.parametrize("overrides", [toy("Unrepeatable", length=7), toy("TorchCounters")])
def test_an_environment_that_cannot_be_restored_is_announced(tmp_path, caplog, overrides):
    with pytest.raises(Killed):
        run(tmp_path, PLAN, "algo=a2c", overrides, listeners=[kill_at(200)])
    assert resume(tmp_path)["env_steps"] == 480
    assert "cannot be restored" in caplog.text


def test_a_run_killed_before_its_first_checkpoint_starts_again(tmp_path):
    run(tmp_path / "whole", "algo=ppo")
    with pytest.raises(Killed):
        run(tmp_path / "broken", "algo=ppo", listeners=[kill_at(1)])
    resume(tmp_path / "broken")
    assert_same_run(tmp_path / "whole", tmp_path / "broken")


LONG = "algo=ppo env=cartpole env.workers=2 steps=12000 checkpoint.every=2000 eval.episodes=2 eval.every=6000"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    run(folder, LONG, tiny=False)
    return folder


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_real_signal_loses_nothing(tmp_path, unbroken, number):
    folder = RunFolder(tmp_path / "my run é")
    process = start("train", *LONG.split(), f"hydra.run.dir={folder.path}", cwd=tmp_path)
    while not folder.last.exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)
    os.killpg(process.pid, number)  # the whole group, as a terminal or a scheduler does
    output, _ = process.communicate(timeout=120)
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number and "Traceback" not in output, output
        assert json.loads(folder.result.read_text())["status"] == "interrupted"
    assert read_checkpoint(folder.path)["env_steps"] < 12000
    if number == signal.SIGTERM:
        assert command("train", f"resume={folder.path}", cwd=tmp_path)[0] == 0
    else:
        resume(folder.path)
    assert_same_run(unbroken, folder.path)


@pytest.fixture
def finished(tmp_path):
    run(tmp_path, "algo=ppo algo.schedule=fixed")
    return tmp_path


def test_more_steps_extend_a_run_and_a_new_rate_applies(finished):
    before = rows_of(finished)
    assert (
        resume(finished, ["steps=3e2", "algo.learning_rate=0.25", "trainer=cpu"])["env_steps"]
        == 312
    )
    rows = rows_of(finished)
    assert rows[: len(before)] == before
    assert float(rows[-1]["learn/learning_rate"]) == 0.25


def test_resuming_a_finished_run_changes_nothing(finished):
    before = rows_of(finished)
    assert resume(finished, ["algo=ppo", "seed=0"])["status"] == "finished"
    assert rows_of(finished) == before


@pytest.mark.parametrize(
    "override", ["actor.hidden=[9]", "seed=5", "algo=a2c", "env.count=3", "steps=10", "algo.gama=1"]
)
def test_other_overrides_are_refused_by_name(finished, override):
    before = (finished / "config.yaml").read_bytes()
    with pytest.raises(SettingError, match=override.partition("=")[0]):
        resume(finished, [override])
    assert (finished / "config.yaml").read_bytes() == before


def test_a_new_run_never_overwrites_an_old_one(finished):
    before = RunFolder(finished).last.read_bytes()
    with pytest.raises(StorageError, match="already holds a run"):
        run(finished, "algo=a2c")
    assert RunFolder(finished).last.read_bytes() == before


def test_two_processes_cannot_share_a_run(finished):
    with RunFolder(finished).locked(), pytest.raises(StorageError, match="Another process"):
        resume(finished)


def test_a_checkpoint_alone_carries_the_run(finished, tmp_path_factory):
    moved = RunFolder(tmp_path_factory.mktemp("moved"))
    moved.last.parent.mkdir()
    shutil.copy(RunFolder(finished).last, moved.last)
    assert torch.load(moved.last, weights_only=True)["manyhead_format"] == 1
    resume(moved.path)
    assert rows_of(moved.path) == rows_of(finished)


def test_saving_and_stopping_go_by_environment_steps(tmp_path, monkeypatch):
    saved = []
    monkeypatch.setattr(
        "manyhead.run.checkpoint_io.write_checkpoint",
        lambda checkpoint, path: saved.append((path.name, checkpoint["env_steps"])),
    )
    run(tmp_path, "algo=sac steps=1200 checkpoint.every=400 algo.steps_per_env=20")
    assert [steps for name, steps in saved if name == "last.ckpt"] == [400, 800, 1200]
