"""Composing and checking configs, and the commands around them."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch
import yaml
from support import ROOT, build, command, config_of, iterate, run, toy

from manyhead import get_algorithm
from manyhead.cli.main import main
from manyhead.config.catalog import CONF, FEATURES, PIECES, fits, flattened, options
from manyhead.config.compose import compose
from manyhead.errors import SettingError


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("algo=pppo", "Did you mean 'ppo'"),
        ("env=pendulm", "Did you mean 'pendulum'"),
        ("critic=null", "no critic=null. Choose from: categorical"),
        ("algo.gama=0.9", "Did you mean 'algo.gamma'"),
        ("step=9", "Did you mean 'steps'"),
        ("+algo.learning_rat=1", "Did you mean 'algo.learning_rate'"),
        ("+sed=1", "Did you mean 'seed'"),
        ("algo.gamma=9.9", "algo.gamma=9.9 .* less than or equal to 1"),
        ("algo.gamma=abc", "algo.gamma=abc .* number"),
        ("algo.gamma=nan", "algo.gamma=nan"),
        ("algo.epochs=true", "algo.epochs=true"),
        ("algo=sac buffer.capacity=2.5", "buffer.capacity=2.5"),
        ("steps=0", "steps=0"),
        ("eval.every=-1", "eval.every=-1"),
        ("actor.activation=rellu", "'relu'"),
        ("measure.level=0.1", "measure=cvar"),
        ("algo=ppo measure=cvar", "critic=quantile"),
        ("algo=pg critic=scalar", "it has no critic"),
        ("algo=ppo buffer=uniform", "latest rollout"),
        ("algo=dqn env=pendulum", "maximises over a list"),
        ("algo=sac exploration.log_std_init=0", "exploration.log_std_init is not a setting"),
        ("env=cartpole exploration.std=1", "exploration=gaussian is for"),
        ("env=gym", "set env.id"),
        ("trainer.devices=2", "trainer.devices=2"),
        ("+trainer.strategy=ddp", "trainer.strategy is not a setting"),
        ("algo=td3 critic=categorical measure=var", "no gradient"),
        ("algo=ppo net=lstm algo.steps_per_env=127", "multiple of net.sequence_length"),
        ("algo=ppo exploration.std=8", "exploration.std=8"),
        ("env=gym env.id=CartPol-v1", "Did you mean 'CartPole-v1'"),
        ("env=gym env.id=nowhere:Thing", "No module named 'nowhere'"),
        ("env.kwargs.gravity=1", "env.kwargs.*gravity"),
        ("actor._target_=os.system", "MANYHEAD_ALLOW=os"),
        ("actor._target_=manyhead.storage.folder.Path", "not a subclass of Actor"),
    ],
)
def test_a_mistake_is_refused_by_name_before_anything_is_written(tmp_path, overrides, message):
    with pytest.raises(SettingError, match=message):
        run(tmp_path / "run", overrides)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("word", ["none", "null"])
@pytest.mark.parametrize("group", FEATURES)
def test_a_feature_can_be_turned_off_by_name(group, word):
    assert compose([f"{group}={word}"]) | {"typed": []} == compose([])


def test_a_sweep_compares_a_feature_with_its_absence(tmp_path):
    sweep = f"-m algo=a2c steps=128 eval.episodes=0 bonus=null,rnd hydra.sweep.dir={tmp_path}"
    main(["train", *sweep.split()])
    stored = [yaml.safe_load(path.read_text()) for path in sorted(tmp_path.glob("*/config.yaml"))]
    assert sorted("bonus" in config for config in stored) == [False, True]


def test_numbers_are_taken_as_people_write_them():
    algorithm = build("algo=sac steps=1e6 buffer.capacity=1e3 algo.learning_rate=3e-4")
    assert (algorithm.task.steps, algorithm.replay.ring.size) == (1_000_000, 1000)


def test_kwargs_and_wrappers_reach_the_environment():
    wrapper = "env.wrappers=[{_target_:gymnasium.wrappers.TimeLimit,max_episode_steps:3}]"
    algorithm = iterate(build("env.kwargs.g=2.5", wrapper), 1)
    assert algorithm.task.env.backend.envs[0].unwrapped.g == 2.5
    assert {episode.length for episode in algorithm.episodes} == {3}


def test_a_swapped_piece_drops_the_old_ones_keys():
    assert build("algo=tqc critic=categorical").critics.critics[0].support.numel() == 101
    assert build("algo=iqn env=cartpole critic=scalar", tiny=False).critic.is_squared
    assert build("algo=sac env=cartpole").policy.exploration.temperature == 1


NEED_A_SOURCE = {"gym", "atari", "dataset", "none", "table", "pettingzoo", "open_spiel"}
NEED_A_SOURCE |= {"pettingzoo_turns", "rsl_rl", "teacher"}
NEED_A_SOURCE |= set() if find_spec("envpool") else {"go1", "fetch_reach"}
PRESETS = [
    path.relative_to(CONF / "tuned")
    for algo in options("algo")
    for path in sorted((CONF / "tuned" / algo).glob("*.yaml"))
    if path.stem not in NEED_A_SOURCE
]


@pytest.mark.parametrize("preset", PRESETS, ids=str)
def test_every_preset_applies_and_builds(preset):
    pair = f"algo={preset.parent} env={preset.stem}"
    assert flattened(config_of(pair, tiny=False)[0]) != flattened(
        config_of(pair, "tuned=none", tiny=False)[0]
    )
    small = "buffer.capacity=1000" if fits()["algo"][str(preset.parent)]["buffer"] else ""
    small += " env.count=2" * (preset.stem == "go1")  # a copy takes 60 MB
    assert build(pair, small, "eval.count=1", tiny=False).task.steps > 0


@pytest.mark.parametrize("env", sorted(set(options("env")) - NEED_A_SOURCE))
def test_every_environment_steps(env):
    assert iterate(build(f"algo=random env={env}"), 1).env_steps == 24


def test_the_table_of_fits_names_every_algorithm_and_only_real_pieces():
    assert sorted(fits()["algo"]) == options("algo")
    for entry in fits()["algo"].values():
        for group in entry.keys() & set(PIECES):
            assert set(entry[group]) <= set(options(group))
            assert set(entry[group]) == set(options(group)) or entry["why"][group]


@pytest.mark.parametrize(
    ("name", "ours"), [("PPO", "ppo"), ("SimpleQ", "simple_q"), ("RNNSAC", "rnnsac")]
)
def test_algorithms_are_found_by_rllibs_names(name, ours):
    cls, config = get_algorithm(name)
    assert config["algo"]["name"] == ours and config["algo"]["_target_"].endswith(cls.__name__)
    with pytest.raises(SettingError, match="Did you mean"):
        get_algorithm(name + "x")


def test_with_no_compiler_a_run_says_so_and_goes_on(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert run(tmp_path, "compile=true")["status"] == "finished"
    assert caplog.text.count("no C++ compiler") == 1


def test_each_run_sets_its_own_thread_count():
    for threads in (2, 1):
        build(f"threads={threads}")
        assert torch.get_num_threads() == threads


def test_only_a_long_run_is_compiled():
    assert not build("compile=auto").update.compiled
    assert build("compile=auto steps=1e7").update.compiled


def test_a_run_leaves_a_whole_folder_and_a_summary(tmp_path):
    (tmp_path / "mine.py").write_text("from toys import Aiming as Mine")
    arguments = ["train", "algo=ppo", "env=gym", "env.id=mine:Mine", "steps=2e3"]
    code, output = command(*arguments, cwd=tmp_path, MANYHEAD_ALLOW="")
    (folder,) = (tmp_path / "outputs").iterdir()
    assert code == 0 and "steps/s" in output and "Finished: 2,048 steps" in output, output
    assert "Warning" not in output and "\r" not in output
    files = {str(path.relative_to(folder)) for path in folder.rglob("[!.]*.*")}
    assert files == {
        "config.yaml",
        "metrics.csv",
        "learning_curve.png",
        "result.json",
        "checkpoints/last.ckpt",
        "checkpoints/previous.ckpt",
        "checkpoints/best.ckpt",
    }
    result = json.loads((folder / "result.json").read_text())
    assert result["status"] == "finished" and len(result["returns"]) == 20
    assert yaml.safe_load((folder / "config.yaml").read_text())["steps"] == 2000


@pytest.mark.parametrize(
    "mistake", ["algo.gama=1", "algo=x", "env=gym", "a=(", "tuned=nome", "resume=nowhere"]
)
def test_a_mistake_exits_non_zero_without_a_traceback(tmp_path, mistake):
    code, output = command("train", mistake, cwd=tmp_path)
    assert code == 1 and output.startswith("error: ") and "Traceback" not in output, output
    assert not list(tmp_path.glob("outputs/*"))


def test_a_printed_config_trains_unchanged(tmp_path):
    _, text = command("train", "algo=sac", "env=cartpole", "steps=50", "--cfg", "job", cwd=tmp_path)
    # As a Windows editor saves it.
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    code, output = command("train", "--config-dir", ".", "--config-name", "mine", cwd=tmp_path)
    assert code == 0 and "Finished" in output, output


@pytest.mark.parametrize("arguments", [["list"], ["--help"], ["train", "--help"]])
def test_help_and_list_import_nothing_heavy(arguments):
    script = (
        f"import sys; from manyhead.cli.main import main; main({arguments}); print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert not {"torch", "hydra", "gymnasium"} & set(output.splitlines()[-1].split())


def test_list_names_every_option(capsys):
    main(["list"])
    words = set(capsys.readouterr().out.split())
    assert all(set(options(group)) <= words for group in ("algo", "env", *PIECES))


def test_a_vector_environment_in_torch_trains():
    assert iterate(build("algo=ppo", toy("TorchCounters")), 2).env_steps == 48


def test_an_id_alone_does_not_get_the_preset_of_the_default_task():
    bare, named = (compose([*env, "algo=ppo", "env.id=Acrobot-v1"]) for env in ([], ["env=gym"]))
    assert bare == named and bare["steps"] == 1_000_000
