"""Checkpoint files: tensors and plain data only, so that opening one runs no code."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch

from manyhead.config.upgrade import upgraded
from manyhead.errors import StorageError
from manyhead.files import replacing
from manyhead.storage.folder import RunFolder, is_run_config

FORMAT = 1
LEAST_MAPPED_BYTES = 2**22
Checkpoint = dict[str, Any]


class Damaged(StorageError):
    """The bytes of a checkpoint are not those that were written."""


def write_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    with replacing(path) as file:
        torch.save(checkpoint | {"manyhead_format": FORMAT}, file)


def read_checkpoint(run_or_checkpoint: str | Path) -> Checkpoint:
    """A run folder stands for its last checkpoint. Large tensors are mapped, and not read."""
    path = Path(run_or_checkpoint).expanduser()
    path = RunFolder(path).last if path.is_dir() else path
    if not path.is_file():
        raise StorageError(f"There is no checkpoint at {path}.")
    _require_checksums(path)
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError:
        raise StorageError(
            f"{path} holds objects that could run code, so it is not ours."
        ) from None
    except (RuntimeError, OSError, EOFError, ValueError, KeyError):
        raise Damaged(f"{path} is damaged, or is not a checkpoint.") from None
    version = checkpoint.get("manyhead_format") if isinstance(checkpoint, dict) else None
    if not isinstance(version, int):
        raise StorageError(f"{path} is not a manyhead checkpoint.")
    if version > FORMAT:
        raise StorageError(
            f"{path} has format {version}, but this manyhead reads up to {FORMAT}. Upgrade it."
        )
    parts = [checkpoint.get(name) for name in ("config", "spec", "state_dict")]
    if not (all(isinstance(part, dict) for part in parts) and is_run_config(parts[0])):
        raise StorageError(f"{path} is damaged: it lacks its config, spaces or weights.")
    return _unmapped(checkpoint) | {"config": upgraded(checkpoint["config"])}


def _require_checksums(path: Path) -> None:
    """torch writes a CRC for each tensor, and never checks it."""
    try:
        with zipfile.ZipFile(path) as archive:
            is_sound = archive.testzip() is None
    except Exception:  # a damaged header can raise almost anything
        is_sound = False
    if not is_sound:
        raise Damaged(f"{path} is damaged, or is not a checkpoint.")


def _unmapped(node: Any) -> Any:
    """Windows cannot replace a mapped file. Only replay is large, and loading copies it."""
    if type(node) in (list, tuple):
        return type(node)(map(_unmapped, node))
    if isinstance(node, dict):
        node.update({key: _unmapped(value) for key, value in node.items()})
    return node.clone() if torch.is_tensor(node) and node.nbytes < LEAST_MAPPED_BYTES else node
