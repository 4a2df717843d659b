"""A user's own config files, limits, and the list of what is trusted."""

import re
import shlex

import pytest
from omegaconf import OmegaConf
from support import build, toy

from manyhead.cli.main import main
from manyhead.config.yaml_files import as_hydra_yaml
from manyhead.errors import SettingError

START = b"defaults: [train, _self_]\n"


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def refused(name, content, *words):
        (tmp_path / "conf" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "conf" / name).write_bytes(content)
        with pytest.raises(SystemExit) as stop:
            main(["train", "--config-dir", "conf", *(words or ["--config-name", "mine"])])
        return stop.value.code

    return refused


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (START + b"algo:\n\tgamma: 0.9\n", "line 3: it is indented with a tab"),
        (START + b"seed: 1\nseed: 2\n", "line 3: the key 'seed' is repeated"),
        (START + b"seed:3\n", "line 2: `seed:3` needs a space"),
        (START + b"seed:3\nsteps: 5\n", "line 2: `seed:3` needs a space"),
        (START + b"algo:\n  gamma:0.9\n", "line 3: `gamma:0.9` needs a space"),
        (b"seed:3", "line 1: `seed:3` needs a space"),
        (START + "# é\n".encode("cp1252"), "line 2: this is not UTF-8"),
        (START.decode().encode("utf-16"), "line 1: this is not UTF-8"),
        (b"", "line 1: the file is empty"),
        (b"# Mine.\n# @package _global_\n" + START, "line 2: `# @package` must be the first"),
        (START + b"x: " + b"[" * 500 + b"]" * 500, "line 2: this is over the limit"),
    ],
    ids=range(11),
)
def test_bad_yaml_gives_one_line_with_the_file_the_line_and_the_cause(train, content, message):
    said = train("mine.yaml", content)
    assert f"mine.yaml, {message}" in said and "\n" not in said


def test_a_file_named_like_a_built_in_is_refused(train):
    assert "train.yaml has the name of a built-in" in train(
        "train.yaml", b"seed: 3", "-cn", "train"
    )


def test_a_config_cannot_allow_itself(train):
    own = b"hydra: {job: {env_set: {MANYHEAD_ALLOW: this}}}\nenv: {id: 'this:x'}"
    assert "cannot set MANYHEAD_ALLOW" in train("mine.yaml", START + own)


def test_a_reversed_interval_is_named(train):
    words = "-m", "search=custom", "algo.gamma=interval(0.99,0.9)"
    assert "algo.gamma=interval(0.99,0.9) cannot be searched" in train("x.yaml", b"a: 1", *words)


@pytest.mark.parametrize(
    "override",
    [
        "env.count=1e6",
        "actor.hidden=[1e6,1e6]",
        "algo.steps_per_env=1e10",
        "algo=sac algo.batch_size=1e10",
        f"{toy('Toll')} env.count=1e5",
        "env.count=1e5 algo.steps_per_env=1e5",
    ],
)
def test_a_size_beyond_real_use_is_refused(override):
    with pytest.raises(SettingError, match="over the limit"):
        build(override)


def test_text_in_a_written_config_stays_text():
    texts = ["1e3", "${oc.env:HOME}", r"a\${b}", "???", "true", "null", "1_0", "C:\\x", "", "é"]
    assert OmegaConf.to_container(OmegaConf.create(as_hydra_yaml({"x": texts})), resolve=True) == {
        "x": texts
    }


def test_the_summary_and_the_refusal_print_a_command_that_works(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MANYHEAD_ALLOW", "")
    monkeypatch.chdir(tmp_path)
    main(["train", "algo=a2c", "steps=64", *toy("Toll").split(), "hydra.run.dir=my run"])
    (printed,) = re.findall("Evaluate it with: (.*)", capsys.readouterr().out)
    with pytest.raises(SystemExit) as stop:
        main(["eval", "my run"])
    assert stop.value.code.splitlines()[-1] == printed == "manyhead eval 'my run' --allow toys"
    main(shlex.split(printed)[1:])
    assert "over 100 episodes" in capsys.readouterr().out
