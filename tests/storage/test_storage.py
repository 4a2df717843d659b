"""Damaged and foreign files, a full disk, and configs that a stranger wrote."""

import resource
from contextlib import contextmanager

import pytest
import torch
import toys
import yaml
from support import assert_same_run, command, run, toy

from manyhead import SettingError, StorageError, load_policy, resume
from manyhead.cli.main import main
from manyhead.storage.checkpoint import read_checkpoint
from manyhead.storage.folder import RunFolder
from manyhead.storage.metrics import MetricsTable


@pytest.fixture
def folder(tmp_path):
    run(tmp_path / "run", "algo=ppo algo.schedule=fixed")
    return RunFolder(tmp_path / "run")


def contents(folder):
    return {path: path.read_bytes() for path in folder.path.rglob("[!.]*.*")}


@pytest.mark.parametrize("opener", [load_policy, resume])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_text("a note"), "damaged"),
        (lambda path: torch.save({"weights": torch.ones(1)}, path), "not a manyhead checkpoint"),
        (lambda path: torch.save({"manyhead_format": 1}, path), "lacks its config"),
        (lambda path: torch.save({"manyhead_format": 99}, path), "format 99"),
        (lambda path: torch.save({"object": toys.Aiming}, path), "could run code"),
    ],
)
def test_a_checkpoint_that_is_not_ours_is_refused_and_nothing_changes(
    folder, opener, spoil, message
):
    spoil(folder.last)
    before = contents(folder)
    with pytest.raises(StorageError, match=message):
        opener(folder.path)
    assert contents(folder) == before


def test_a_policy_alone_cannot_be_resumed(folder):
    folder.best.replace(folder.last)
    with pytest.raises(StorageError, match="only a policy"):
        resume(folder.path)


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("room", [10, 3000, 20_000])
def test_a_disk_that_fills_up_loses_nothing(tmp_path, folder, room):
    run(tmp_path / "whole", "algo=ppo algo.schedule=fixed")
    resume(tmp_path / "whole", ["steps=480"])
    saved = folder.last.read_bytes()
    with pytest.raises(StorageError, match="Cannot write .*too large"), room_for(room):
        resume(folder.path, ["steps=480"])
    assert folder.last.read_bytes() == saved and not list(folder.path.rglob("*.partial"))
    resume(folder.path, ["steps=480"])
    assert_same_run(tmp_path / "whole", folder.path)


def test_a_row_that_finds_no_room_names_its_file(tmp_path):
    table = MetricsTable(tmp_path / "metrics.csv")
    table.append({"env_steps": 1})
    with pytest.raises(StorageError, match="metrics.csv"), room_for(5):
        table.append({"env_steps": 2})


def tamper(folder, group, **values):
    checkpoint = torch.load(folder.last)
    checkpoint["config"][group] |= values
    torch.save(checkpoint, folder.last)


def openers(folder):
    return [["eval", str(folder.path)], ["train", f"resume={folder.path}"]]


@pytest.mark.parametrize(
    ("group", "values"),
    [
        ("actor", {"_target_": "planted.Actor"}),
        ("logger", {"_target_": "planted.Logger"}),
        ("env", {"id": "planted:Pendulum-v1"}),
        ("env", {"wrappers": ["planted.Wrapper"]}),
        ("env", {"_target_": "manyhead.envs.make.TeamMaker", "id": "planted"}),
        ("env", {"_target_": "gymnasium.make", "id": "planted:Pendulum-v1"}),
        ("env", {"wrappers": [{"_target_": "gymnasium.make", "id": "planted:Pendulum-v1"}]}),
        ("env", {"wrappers": [{"_target_": "manyhead.config.trust.importlib.import_module"}]}),
        ("env", {"id": "GymV26Environment-v0", "kwargs": {"env_id": "planted:Pendulum-v1"}}),
        (
            "env",
            {"wrappers": [{"_target_": "gymnasium.wrappers.RecordVideo", "video_folder": "ran"}]},
        ),
        ("env", {"id": "Hopper-v5", "kwargs": {"xml_file": "./ran"}}),
    ],
)
def test_a_strangers_checkpoint_picks_no_code_and_no_path(
    tmp_path, monkeypatch, folder, group, values
):
    (tmp_path / "planted.py").write_text("open('ran', 'w').close()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    tamper(folder, group, **values)
    for arguments in openers(folder):
        with pytest.raises(SystemExit, match="MANYHEAD_ALLOW=|not a subclass|cannot import"):
            main(arguments)
    assert not (tmp_path / "ran").exists()


def test_a_stored_cluster_is_not_joined_unasked(folder):
    tamper(folder, "collector", address="127.0.0.1:1")
    with pytest.raises(SettingError, match="MANYHEAD_ALLOW=collector.address"):
        resume(folder.path)


def test_a_listed_key_may_name_a_file(tmp_path, monkeypatch):
    run(tmp_path, "algo=ppo env=hopper env.kwargs.xml_file=hopper.xml")
    assert load_policy(tmp_path).predict([0] * 11)[0].shape == (3,)
    assert resume(tmp_path, ["env.kwargs.xml_file=hopper.xml"])["status"] == "finished"
    monkeypatch.setenv("MANYHEAD_ALLOW", "env.kwargs.xml_file")
    assert resume(tmp_path)["status"] == "finished"


def test_loading_needs_only_the_packages_of_the_networks(tmp_path, monkeypatch):
    run(tmp_path / "plain", "algo=ppo", toy("Aiming"))
    run(tmp_path / "own", "algo=ppo +actor.body._target_=toy_parts.Normed")
    monkeypatch.delenv("MANYHEAD_ALLOW")
    assert load_policy(tmp_path / "plain").predict([1001.0])[0].shape == (1,)
    with pytest.raises(SettingError, match="MANYHEAD_ALLOW=toy_parts"):
        load_policy(tmp_path / "own")


def test_hydra_calls_nothing_that_a_strangers_yaml_picks(tmp_path):
    (tmp_path / "planted.py").write_text("open('ran', 'w').close()")
    callback = {"_target_": "gymnasium.make", "id": "planted:Pendulum-v1"}
    config = {"defaults": ["train", "_self_"], "hydra": {"callbacks": {"first": callback}}}
    (tmp_path / "theirs.yaml").write_text(yaml.safe_dump(config))
    code, output = command("train", "--config-dir", ".", "--config-name", "theirs", cwd=tmp_path)
    assert code == 1 and "gymnasium.make" in output and not (tmp_path / "ran").exists()


def test_yaml_as_an_editor_saves_it(tmp_path):
    home = tmp_path / "mes expériences"
    (home / "tuned").mkdir(parents=True)
    text = "# @package _global_\n# réglé à la main\nsteps: 1e2\nalgo:\n  learning_rate: 3e-4\n"
    (home / "tuned" / "mine.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    arguments = ["--config-dir", home, "algo=a2c", "tuned=mine", f"hydra.run.dir={home / 'run'}"]
    code, output = command("train", *arguments, cwd=tmp_path)
    assert code == 0, output
    config = read_checkpoint(home / "run")["config"]
    assert (config["steps"], config["algo"]["learning_rate"]) == (100, 3e-4)
