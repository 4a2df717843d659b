"""Fingerprints of what a result depends on: the run's config and data, and the library's code."""

import ast
import hashlib
import json
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import manyhead
from manyhead.config.catalog import TYPED, flattened
from manyhead.config.compose import compose
from manyhead.datasets.minari_io import open_dataset
from proofs.datasets import EPISODES, policies_of

LIBRARY = Path(manyhead.__file__).parent
LENGTH = 8  # hexadecimal digits
FIRST_SEED, SEED_RANGE = 1000, 2**30  # tuning uses the seeds below FIRST_SEED
# Only runs that choose the named measure or constraint execute its files and functions, so a change
# to them leaves the rows of other runs current.
OPTIONAL_CODE = {
    "episode_cvar": (
        "algos/features/return_capping.py",
        "algos/features/threshold.py",
        "config/yielding.py:_for_worst_episodes",
    ),
    "lagrangian": (
        "algos/features/cost_critic.py",
        "algos/features/lagrangian.py",
        "algos/features/limits.py",
        "config/yielding.py:_for_limits",
    ),
}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:LENGTH]


def _contents(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def dataset_of(overrides: str) -> str:
    """The id of the logs that a run learns from, or an empty string."""
    config = flattened(compose(overrides.split()))
    return config.get("dataset") or config.get("buffer.demonstrations") or ""


@cache
def config_digest(overrides: str) -> str:
    """Of the resolved config, less its seed, and of the files and dataset that it names."""
    config = {k: v for k, v in compose(overrides.split()).items() if k not in ("seed", TYPED)}
    named = [Path(value) for value in flattened(config).values() if isinstance(value, str)]
    files = [path for path in named if path.suffix and path.is_file()]
    if (dataset := dataset_of(overrides)) in EPISODES:
        # Its recipe stands for it, since the recorded steps differ between processors.
        config["episodes"], files = EPISODES[dataset], files + policies_of(dataset)
    elif dataset:
        files += sorted(Path(open_dataset(dataset).spec.data_path).rglob("*.*"))
    return digest([config, list(map(_contents, files))])


def without_prose(source: str, left_out: Collection[str] = ()) -> str:
    """The code in one standard layout, without comments, docstrings or the named functions."""
    tree = ast.parse(source)
    tree.body = [node for node in tree.body if getattr(node, "name", None) not in left_out]
    for node in ast.walk(tree):
        can_have = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if can_have and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree)


@cache
def code_digest(package: Path = LIBRARY, left_out: tuple[str, ...] = ()) -> str:
    """`left_out` has files as `PATH`, and functions as `PATH:NAME`."""
    code = {}
    for path in package.rglob("*.py"):
        if (name := path.relative_to(package).as_posix()) not in left_out:
            functions = [each.removeprefix(f"{name}:") for each in left_out]
            code[name] = without_prose(path.read_text(encoding="utf-8"), functions)
    return digest(code)


@cache
def library_digest(*runs: str) -> str:
    """Of the library's code that the runs with these overrides can execute."""
    configs = [flattened(compose(overrides.split())) for overrides in runs]
    chosen = {config.get(key) for config in configs for key in ("measure.name", "constraint.name")}
    unused = [code for name, code in OPTIONAL_CODE.items() if name not in chosen]
    return code_digest(left_out=sum(unused, ()))


def derived_seeds(overrides: str, count: int) -> list[int]:
    """Any change to the config draws new seeds, so no setting can be fitted to them."""
    draws = (int(digest([config_digest(overrides), index]), 16) for index in range(count))
    return [FIRST_SEED + draw % SEED_RANGE for draw in draws]
