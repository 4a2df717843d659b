"""The manual's commands and scripts run, at a small size, and its links and tables hold."""

import io
import re
import shlex
from contextlib import redirect_stdout

import gymnasium as gym
import pytest
from support import ROOT, TINY, run

from manyhead.cli.main import main
from manyhead.config.catalog import flattened, options
from manyhead.run.training import Run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a login, another machine, Ray or hours of compute, or have a test file of their own.
ELSEWHERE = "dashboard|HEAD|algo=impala|collector=ray|rssm_s|import-border|--config-dir conf"
RUN_ON_PAGE = {"games.md": "algo=alpha_zero", "offline.md": "algo=ppo env=cartpole"}
MY_MODULE = """
import gymnasium as gym
from toys import Aiming
from toy_teams import Relay as MyParallelEnv

class MyEnv(Aiming):
    def __init__(self, mass=1):
        super().__init__()

gym.register("MyEnv-v0", MyEnv)
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        line = re.sub(r"^(MANYHEAD_ALLOW=\S+ )?", "", line).replace(
            "python train.py", "manyhead train"
        )
        if line.startswith("manyhead") and not re.search(ELSEWHERE, line):
            yield shlex.split(re.sub(r"search.trials=\d+", "", line), comments=True)[1:]


@pytest.fixture
def small_lab(tmp_path, monkeypatch):
    """A folder with the files that the manual speaks of, in which every new run is tiny."""
    make_run = Run.__init__

    def shrunk(self, config, folder, *rest):
        present, is_new = flattened(config), not folder.last.exists()
        for key in TINY.keys() & present.keys():
            group, _, name = key.rpartition(".")
            if is_new and not (key.endswith("hidden") and config.get("start_from")):
                (config[group] if group else config)[name] = TINY[key]
        if is_new and "critic.quantile_count" in present and "level" in config["measure"]:
            config["critic"]["quantile_count"] = present["critic.quantile_count"]
        config["steps"] = min(config["steps"], 96 if is_new else 240)
        make_run(self, config, folder, *rest)

    monkeypatch.setattr(Run, "__init__", shrunk)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MANYHEAD_ALLOW", "my_module")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    (tmp_path / "my_module.py").write_text(MY_MODULE)
    (tmp_path / "room.py").write_text(blocks(ROOT / "docs" / "tutorial.md", "python")[0], "utf-8")
    (tmp_path / "visits.csv").write_text("age,bought\n20,hat\n60,scarf\n")
    (tmp_path / "endings.epd").write_text("7k/8/6K1/8/8/8/8/Q7 b - -\n")
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name
)
def test_the_documented_commands_run(page, small_lab, monkeypatch):
    for name in set(re.findall("outputs/(RUN|GOOD|BAD)", page.read_text(encoding="utf-8"))):
        run(small_lab / "outputs" / name, RUN_ON_PAGE.get(page.name, "algo=ppo"))
    for words in commands(page):
        moves = "uci\nquit\n" if words[0] == "uci" else "".join(f"{n % 9}\n" for n in range(99))
        monkeypatch.setattr("sys.stdin", io.StringIO(moves))
        words += ["--seconds", "0.01"] * (words[0] == "check")
        if words[0] == "uci":
            words[1] = str(next(small_lab.glob("outputs/*leela*")))
        if any(word.startswith("search=") for word in words):
            words.append("search.trials=2")
        words, file = (words[:-2], words[-1]) if ">" in words else (words, "printed.txt")
        with (small_lab / file).open("w") as output, redirect_stdout(output):
            main(words)
        printed = (small_lab / file).read_text()
        assert printed and not re.search("[1-9] failed", printed), words


@pytest.mark.parametrize("name", ["deployment.md", "migrating.md"])
def test_the_documented_scripts_run(name, small_lab):
    run(small_lab / "outputs" / "RUN", "algo=ppo")
    scope = {"env": gym.make("Pendulum-v1")}
    exec(blocks(ROOT / "docs" / name, "python")[0], scope)
    assert scope["action"].size == 1


def test_the_documented_callbacks_run(small_lab):
    exec(blocks(ROOT / "docs" / "extending.md", "python")[0], scope := {})
    assert scope["result"]["status"] == "finished" and len(list(small_lab.glob("kept/*"))) == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_results_have_a_row_for_every_algorithm_that_learns():
    rows = re.findall(
        r"^\| `algo=(\w+)", (ROOT / "docs" / "results.md").read_text(encoding="utf-8"), re.M
    )
    assert set(rows) == set(options("algo")) - {"random"}
