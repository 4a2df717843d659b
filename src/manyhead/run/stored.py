"""Deciding whether a run's folder is in a state from which the run can go on."""

import csv
import json
import shlex
from collections.abc import Collection
from pathlib import Path

from manyhead.config.catalog import Config, flattened
from manyhead.errors import StorageError
from manyhead.storage.checkpoint import Checkpoint, Damaged, read_checkpoint
from manyhead.storage.folder import RunFolder

# Keys that a run fills in by itself, from the machine or the moment.
INCIDENTAL = ("compile", "compiled_for", "precision", "logger.run_id", "logger.group")


def differences(ours: Config, theirs: Config, besides: Collection[str] = ()) -> Config:
    """The values of `ours` that `theirs` does not share, by dotted key. A missing one is None."""
    a, b = (flattened(json.loads(json.dumps(each, default=str))) for each in (ours, theirs))
    keys = (key for key in a | b if not any(f"{key}.".startswith(f"{k}.") for k in besides))
    return {key: a.get(key) for key in keys if a.get(key) != b.get(key)}


def starting_point(folder: RunFolder, path: Path) -> Checkpoint | None:
    """The checkpoint at `path`, or None for a run that was killed before it saved its first."""
    if not path.exists() and path == folder.last:
        if _has_saved(folder):
            raise StorageError(
                f"{path} is missing, and starting again would overwrite this run's results. "
                f"{_offer(folder)}To train it afresh, use another folder."
            )
        return None
    try:
        checkpoint = read_checkpoint(path)
    except Damaged as error:
        raise Damaged(f"{error} {_offer(folder) * (path == folder.last)}".strip()) from None
    if "record" not in checkpoint:
        raise StorageError(f"{path} holds only a policy. start_from= can begin with it.")
    return checkpoint


def require_no_edit(folder: RunFolder, saved: Config, typed: Collection[str]) -> None:
    """Resuming reads the `saved` settings of the checkpoint, and would overwrite config.yaml."""
    written = folder.read_config() if folder.config.exists() else saved
    if edits := differences(written, saved, [*INCIDENTAL, *typed]):
        words = shlex.join(
            f"{key}={v if isinstance(v, str) else json.dumps(v)}" for key, v in edits.items()
        )
        raise StorageError(
            f"{folder.config} differs from the settings in the checkpoint, which are the ones that "
            f"count. Undo the edit, or if resuming allows it, pass it as an override: {words}"
        )


def _offer(folder: RunFolder) -> str:
    again = shlex.quote(f"resume={folder.previous}")
    return f"To go on from the checkpoint before it, use {again}. " * folder.previous.exists()


def _has_saved(folder: RunFolder) -> bool:
    result = folder.read_result()
    if folder.previous.exists() or result.get("status") in ("finished", "interrupted", "pruned"):
        return True
    if not folder.metrics.exists():
        return False
    period = folder.read_config().get("checkpoint", {}).get("every")
    with folder.metrics.open(newline="", encoding="utf-8-sig") as file:
        try:
            steps = [float(row["env_steps"] or 0) for row in csv.DictReader(file)]
        except (KeyError, ValueError):  # someone has edited it, so it is worth keeping
            return True
    # A row is written before the checkpoint of its iteration, so it takes a second to be sure.
    return isinstance(period, int) and period > 0 and sum(each >= period for each in steps) > 1
