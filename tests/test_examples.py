"""The examples, run as a user runs them."""

import json
import os
import pty
import shutil
import subprocess
import sys
import termios

import pytest
from support import ROOT, command, rows_of

from manyhead import load_policy
from manyhead.storage.checkpoint import read_checkpoint
from proofs.robots import InPool


def test_a_users_own_algorithm_piece_and_environment(tmp_path):
    lab = shutil.copytree(ROOT / "examples", tmp_path / "lab")
    train = ["train", "--config-dir", "conf", "env=thermostat"]
    code, output = command(*train, "algo=reward_weighted", cwd=lab, MANYHEAD_ALLOW="")
    assert code == 1 and "MANYHEAD_ALLOW=mylab" in output
    for name, choices in (
        ("own", "algo=reward_weighted"),
        ("piece", "algo=dppo measure=dual_power"),
    ):
        code, output = command(
            *train, *choices.split(), f"hydra.run.dir={name}", cwd=lab, MANYHEAD_ALLOW="mylab"
        )
        assert code == 0, output
        assert (
            json.loads((lab / name / "result.json").read_text())["return_mean"] > -60
        )  # untrained: -170
    assert command("record", "own", cwd=lab, MANYHEAD_ALLOW="mylab")[0] == 0
    assert (lab / "own" / "video.mp4").stat().st_size > 1000


def test_a_users_own_callback_body_and_optimiser(tmp_path):
    lab = shutil.copytree(ROOT / "examples", tmp_path / "lab")
    words = """train --config-dir conf algo=ppo env=thermostat optimizer=lion hydra.run.dir=run
        +actor.body._target_=mylab.residual.Residual +actor.body.width=24
        +callbacks.anneal._target_=mylab.anneal.AnnealEntropy +callbacks.anneal.start=0.01"""
    code, output = command(*words.split(), cwd=lab, MANYHEAD_ALLOW="mylab")
    assert code == 0, output
    rows, state = rows_of(lab / "run"), read_checkpoint(lab / "run")["state_dict"]
    assert float(rows[-1]["eval/return_mean"]) > -60  # untrained: -170
    assert float(rows[0]["entropy_coeff"]) == 0.01 > 20 * float(rows[-1]["entropy_coeff"])
    assert state["policy.actor.body.first.weight"].shape == (24, 1)
    assert "optimizer.momentum" in state and "optimizer.power" not in state


def test_the_library_learns_without_hydra(tmp_path):
    script = f"import runpy, sys; runpy.run_path({str(ROOT / 'examples/without_hydra.py')!r}); assert 'hydra' not in sys.modules"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert float(output.split()[-1]) > 100


def test_an_installed_wheel_trains_outside_the_clone_with_a_bar_on_a_terminal(tmp_path):
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
    ]
    subprocess.run([*pip, "--target", tmp_path / "site", ROOT], check=True, capture_output=True)
    assert (tmp_path / "site/manyhead/report/page.html").exists()
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    script = "from manyhead.config.catalog import CONF; print(CONF); from manyhead.cli.main import main; main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    arguments = [sys.executable, "-c", script, "train", "steps=3200"]
    subprocess.run(arguments, cwd=tmp_path, env=environment, stdout=theirs, check=True)
    shown = os.read(ours, 2**16).decode()
    assert str(tmp_path / "site/manyhead/conf") in shown
    assert "dppo on pendulum: 100%" in shown and "steps/s, return -" in shown


def test_the_quadrupeds_checkpoint_is_small_and_opens_without_its_simulator():
    path = ROOT / "examples" / "go1.ckpt"
    action, _ = load_policy(path).predict({"state": [0.0] * 48})
    assert action.shape == (12,) and path.stat().st_size < 2_000_000


@pytest.mark.slow  # `make results` installs envpool
def test_the_quadruped_walks():
    verdict = InPool("reward_tracking_lin_vel", 32)(ROOT / "examples" / "go1.ckpt", seed=0)
    assert verdict.score >= 0.6
