"""Keeping a study on the defaults that it began with, so that its scores stay comparable."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

import optuna

from manyhead.config.catalog import CONF, PIECES, Config, flattened
from manyhead.errors import SettingError
from manyhead.run.stored import INCIDENTAL, differences
from manyhead.storage.folder import RunFolder

ADDED_SINCE = {"net.previous_action": False}  # the value that a run without the key has
IDENTITY = ("algo.name", "env.id", "env.kwargs", "env.wrappers")
KEPT = ("steps", "env.count")  # beside the keys of the algorithm and its pieces


def _first_trial(folder: Path) -> Config | None:
    runs = folder.glob("trial_*/seed_*/config.yaml")
    path = min(runs, key=lambda path: int(path.parts[-3].removeprefix("trial_")), default=None)
    return None if path is None else RunFolder(path.parent).read_config()


def require_same_config(
    study: optuna.Study, folder: Path, config: Config, besides: Collection[str]
) -> None:
    """Refuse a resolved `config` that is not the study's first, as after an edit to a config file.

    After an upgrade our own defaults differ too, so only the task and the algorithm must agree.
    """
    ours = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(CONF.rglob("*.yaml"))))).hexdigest()
    noted = study.user_attrs.get("config") or {"values": _first_trial(folder) or config}
    changed = list(differences(config, noted["values"], [*INCIDENTAL, *besides]))
    if study.trials and noted.get("defaults") != ours:
        changed = [key for key in changed if key.startswith(IDENTITY)]
    if study.trials and changed:
        raise SettingError(
            f"The study was begun with other settings ({', '.join(changed)}), so its scores would "
            "not compare. Choose another hydra.sweep.dir or search.study."
        )
    study.set_user_attr("config", {"defaults": ours, "values": config})


def kept_defaults(folder: Path, config: Config, chosen: Collection[str]) -> list[str]:
    """Overrides that give a resolved `config` the values of the first trial in `folder`.

    There are none unless a default has changed since that trial. `chosen` are the keys that the
    study sets or searches itself.
    """
    if (stored := _first_trial(folder)) is None:
        return []
    first, now = ADDED_SINCE | flattened(stored), flattened(config)
    names = [f"{group}.name" for group in ("algo", "env", *PIECES)]
    if any(first.get(name) != now.get(name) for name in names if name != "measure.name"):
        return []
    return [
        f"{key}={json.dumps(first[key])}"
        for key in now
        if (key in KEPT or key.split(".")[0] in ("algo", *PIECES))
        and key not in chosen
        and first.get(key, now[key]) != now[key]
    ]
