"""wandb and TensorBoard, read back from their own files."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import Killed, assert_same_run, command, kill_at, run, toy

from manyhead.cli.main import main
from manyhead.run.loggers.dashboard import SECTIONS, workspace
from manyhead.run.resuming import resume


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    for name in ("HOME", "WANDB_CACHE_DIR", "WANDB_DATA_DIR", "WANDB_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("WANDB_API_KEY", raising=False)


def offline_runs(folder):
    return sorted(Path(folder).rglob("run-*.wandb"))


def records(file):
    """The records of wandb's log, which is framed as LevelDB's: 32 kB blocks of 7-byte headers."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at, whole, found = file.read_bytes(), 7, b"", []
    while at < len(data):
        at += (left := -at % 32768) * (left < 7)
        size, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        whole, at = whole + data[at + 7 : at + 7 + size], at + 7 + size
        if kind in (1, 4):
            found.append(Record.FromString(whole))
            whole = b""
    return found


def of_kind(file, kind):
    return [getattr(record, kind) for record in records(file) if record.HasField(kind)]


def history(file):
    return [
        {item.key or item.nested_key[0]: json.loads(item.value_json) for item in row.item}
        for row in of_kind(file, "history")
    ]


def test_wandb_gets_config_metrics_distributions_videos_and_checkpoints(tmp_path):
    overrides = f"algo=dppo eval.every=96 {toy('Counter')}"
    run(tmp_path / "logged", overrides, "logger=wandb logger.checkpoints=true")
    (file,) = offline_runs(tmp_path)
    rows = history(file)
    assert [row["env_steps"] for row in rows if "eval/return_mean" in row] == [96, 192]
    assert {"critic/returns", "eval/returns", "eval/video", "learn/kl"} <= {
        k for row in rows for k in row
    }
    assert all("env_steps" in row for row in rows)
    assert "env_steps" in {metric.step_metric for metric in of_kind(file, "metric")}
    config = {
        item.key: json.loads(item.value_json) for item in of_kind(file, "run")[0].config.update
    }
    assert config["algo"]["name"] == "dppo"
    assert {artifact.name.split("-")[1] for artifact in of_kind(file, "artifact")} == {
        "last",
        "best",
    }
    run(tmp_path / "plain", overrides)
    assert_same_run(tmp_path / "logged", tmp_path / "plain")


@pytest.mark.parametrize("algo", ["sac", "sac env=cartpole", "r2d2 env=cartpole", "pg"])
def test_a_resumed_run_continues_its_own_wandb_run(tmp_path, algo):
    with pytest.raises(Killed):
        run(
            tmp_path,
            f"algo={algo} logger=wandb logger.videos=false checkpoint.every=48",
            listeners=[kill_at(96)],
        )
    resume(tmp_path)
    assert len({of_kind(file, "run")[0].run_id for file in offline_runs(tmp_path)}) == 1
    last = {key for file in offline_runs(tmp_path) for row in history(file) for key in row}
    assert ("critic/returns" in last) == (algo != "pg")


def test_each_job_of_a_grid_is_a_run_and_a_crash_shows_as_failed(tmp_path):
    arguments = f"-m algo=a2c steps=512 logger=wandb logger.videos=false {toy('Breaking', how='fine,raise,well')} hydra.sweep.dir=grid"
    code, output = command(
        "train",
        *arguments.split(),
        cwd=tmp_path,
        WANDB_MODE="online",
        WANDB_BASE_URL="http://127.0.0.1:9",
    )
    assert code != 0 and output.count("wandb sync") == 3, output  # no login, and no prompt
    files = offline_runs(tmp_path / "grid")
    assert [of_kind(file, "exit")[0].exit_code for file in files] == [0, 1, 0]
    assert {of_kind(file, "run")[0].run_group for file in files} == {"grid"}
    assert len({of_kind(file, "run")[0].run_id for file in files}) == 3


def test_a_silent_server_sends_the_run_offline(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        arguments = [
            "algo=random",
            "logger=wandb",
            "logger.timeout=2",
            "logger.videos=false",
            "hydra.run.dir=run",
        ]
        code, output = command(
            "train",
            *arguments,
            cwd=tmp_path,
            WANDB_MODE="online",
            WANDB_BASE_URL=url,
            WANDB_API_KEY="a" * 40,
        )
    assert code == 0 and "wandb sync" in output, output
    (file,) = (tmp_path / "run/wandb").glob("offline-run-*/*.wandb")
    assert history(file)[-1]["env_steps"] == 10_000


def test_a_task_that_cannot_be_filmed_still_trains(tmp_path, caplog):
    assert run(tmp_path, "logger=wandb eval.every=48", toy("Aiming"))["status"] == "finished"
    assert caplog.text.count("without videos") == 1


def test_the_dashboard_plots_metrics_that_runs_log(tmp_path):
    plotted = {metric for metrics in SECTIONS.values() for metric in metrics}
    for algo in ("ppo", "sac"):
        run(tmp_path / algo, f"algo={algo} logger=wandb logger.videos=false", toy("Counter"))
    assert plotted <= {
        key for file in offline_runs(tmp_path) for row in history(file) for key in row
    }
    assert (
        sum(len(section.panels) for section in workspace("me", "mine").sections) == len(plotted) + 1
    )
    with pytest.raises(SystemExit, match="wandb login"):
        main(["dashboard", "--entity", "me"])


def test_tensorboard_gets_metrics_by_environment_steps(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    result = run(tmp_path, "logger=tensorboard")
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    (point,) = events.Scalars("eval/return_mean")
    assert (point.step, point.value) == (192, pytest.approx(result["return_mean"]))
    assert "critic/returns" in events.Tags()["histograms"]


def test_the_default_logger_opens_no_connection(tmp_path):
    script = (
        "import sys; used = []; sys.addaudithook(lambda event, _: event in ('socket.connect', "
        "'socket.getaddrinfo', 'socket.sendto') and used.append(event));"
        "from manyhead.cli.main import main; main(['train', 'steps=1', 'hydra.run.dir=run']);"
        "assert not used and 'wandb' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert yaml.safe_load((tmp_path / "run/config.yaml").read_text())["logger"]["name"] == "csv"
