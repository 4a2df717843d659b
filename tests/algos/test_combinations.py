"""Every algorithm with every piece and kind of space does what conf/fits.yaml says."""

import re
from contextlib import closing
from copy import deepcopy

import pytest
from support import ROOT, build_from, config_of, env_for, in_process, iterate, run, toy

from manyhead.cli.main import main
from manyhead.config.catalog import PIECES, fits, option, options
from manyhead.config.fits import require_fitting_pieces
from manyhead.errors import SettingError

TABLE = fits()
CHOICES = [(group, name) for group in PIECES for name in options(group)]
OBSERVATIONS = {
    "vector": "vector",
    "discrete": "discrete",
    "image": "image",
    "dict": "twins",
    "masked": "masked",
}
# Pieces that work only beside something else.
COMPANY = {
    "actor=chess": "net=resnet env=queen_endings",
    "buffer=hindsight": "env=gym env.id=toys:Reach",
    "actor=shared_linear": "env=linear_bandit env.kwargs.items=true",
}


def assert_trains(config, typed):
    with closing(build_from(config, typed)) as algorithm:
        iterate(algorithm, 2)
        assert algorithm.env_steps > 0
        assert all(value.isfinite().all() for value in algorithm.metrics.values())
        assert all(weight.isfinite().all() for weight in algorithm.parameters())


def setting_for(algo, group, name):
    """An environment, and a critic, that suit the piece as well as the algorithm."""
    entry, choice = TABLE["algo"][algo], f"{group}={name}"
    parts = [f"algo={algo}", choice]
    if group == "exploration" and "box" not in TABLE["exploration"][name]:
        offering = toy("Offering", obs="vector", action="discrete")
        parts.append(
            env_for(algo, "q_learning")
            .replace("pendulum", "cartpole")
            .replace("env=point_goal", offering)
        )
    elif "env=" not in COMPANY.get(choice, ""):
        parts.append(env_for(algo))
    if group == "measure" and "quantile" in entry["critic"]:
        parts.append("critic=quantile")
    if group != "collector":
        parts.append(in_process(algo))
    elif entry["collector"][0] == "ray":
        parts.append("collector.order=fixed")
    if name == "hindsight" and "box" not in entry["actions"]:
        return " ".join([*parts, "env=bit_flip"])
    return " ".join([*parts, COMPANY.get(choice, "")])


def alone(algo):
    return "collector.workers=1" if algo == "ddppo" else ""


# Pieces are shared, so `make test` tries them in these algorithms, and `make results` in the rest.
QUICK = ("ppo", "dqn", "sac", "td3", "impala", "es", "cql", "qmix", "alpha_zero", "maml")


@pytest.mark.parametrize(
    "algo",
    [
        pytest.param(algo, marks=[pytest.mark.slow] * (algo not in QUICK))
        for algo in options("algo")
    ],
)
def test_every_piece_trains_or_is_refused_with_the_reason(algo, subtests):
    entry, (default, _) = TABLE["algo"][algo], config_of(f"algo={algo}")
    for group, name in CHOICES:
        if name not in entry[group]:
            config = deepcopy(default) | {group: option(group, name)}
            with pytest.raises(SettingError, match=re.escape(entry["why"][group])):
                require_fitting_pieces(config)
        # The default trains in test_resume.py, and Ray, which gives inline's results, in test_ray.py.
        elif name not in ((default.get(group) or {}).get("name"), "ray"):
            with subtests.test(f"{group}={name}"):
                small = "net.size=4 net.units=8" if name.startswith("rssm") else ""
                assert_trains(*config_of(setting_for(algo, group, name), alone(algo), small))


@pytest.fixture(scope="module")
def dataset_of(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("logs"), set()

    def dataset(obs, action):
        name = f"{obs}_{action}"
        if name not in made:
            run(folder / name, "algo=random steps=1", toy("Offering", obs=obs, action=action))
            main(["collect", str(folder / name), "--episodes", "3", "--dataset", f"{name}-v0"])
            made.add(name)
        return f"{name}-v0"

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MINARI_DATASETS_PATH", str(folder / "minari"))
        yield dataset


@pytest.mark.parametrize("algo", options("algo"))
def test_every_kind_of_space_trains_or_is_refused(algo, dataset_of, subtests):
    actions = TABLE["algo"][algo]["actions"]
    usual = "discrete" if "discrete" in actions else "box"
    pairs = [("vector", action) for action in TABLE["actions"]]
    pairs += [(obs, usual) for obs in ("discrete", "image", "dict")]
    pairs += [("masked", usual)] * (usual == "discrete")
    for obs, action in pairs:
        with subtests.test(f"{obs}, {action}"):
            spaces = {"obs": OBSERVATIONS[obs], "action": action}
            config, typed = config_of(
                f"algo={algo}", toy("Offering"), in_process(algo), alone(algo)
            )
            config["env"]["kwargs"] = spaces
            if "dataset" in config:
                config["dataset"] = dataset_of(**spaces)
            is_served = TABLE["needs"].get(algo) in (None, "tasks")
            if is_served and action in actions and obs not in TABLE["unreadable"].get(algo, []):
                assert_trains(config, typed)
            else:
                with pytest.raises(SettingError):
                    build_from(config, typed)


def test_the_manual_shows_the_same_table(capsys):
    main(["list", "--markdown"])
    assert capsys.readouterr().out in (ROOT / "docs" / "fits.md").read_text(encoding="utf-8")
