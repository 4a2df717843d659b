"""Keeping a study on the defaults that it began with, so that its scores stay comparable."""

import json
from collections.abc import Collection
from pathlib import Path

from manyhead.config.catalog import PIECES, Config, flattened
from manyhead.storage.folder import RunFolder

ADDED_SINCE = {"net.previous_action": False}  # the value that a run without the key has
KEPT = ("steps", "env.count")  # beside the keys of the algorithm and its pieces


def kept_defaults(folder: Path, config: Config, chosen: Collection[str]) -> list[str]:
    """Overrides that give a resolved `config` the values of the first trial in `folder`.

    There are none unless a default has changed since that trial. `chosen` are the keys that the
    study sets or searches itself.
    """
    runs = folder.glob("trial_*/seed_*/config.yaml")
    path = min(runs, key=lambda path: int(path.parts[-3].removeprefix("trial_")), default=None)
    if path is None:
        return []
    first, now = ADDED_SINCE | flattened(RunFolder(path.parent).read_config()), flattened(config)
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
