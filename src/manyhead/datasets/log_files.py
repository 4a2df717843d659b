"""Flat logs, with one row for each step, from HDF5, .npz, CSV or Parquet files."""

import logging
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from manyhead.errors import SettingError, did_you_mean
from manyhead.tables import CsvFile

log = logging.getLogger(__name__)

# Each role's usual names. A table may number them, as in obs_0 and obs_1.
USUAL = {
    "observations": "observations?|obs|states?",
    "next_observations": "next_?(observations?|obs|states?)",
    "actions": "actions?|acts?",
    "rewards": "rewards?|rews?",
    "terminals": "terminals?|terminated|terminations?|is_terminal",
    "timeouts": r"time_?outs?|(timelimit\.)?truncated|truncations?",
    "dones": "dones?",
    "episodes": "episodes?|episode_(id|index)",
}
SEVERAL = ("observations", "next_observations", "actions")  # the roles that take several columns
REQUIRED = ("observations", "actions", "rewards")
Columns = dict[str, np.ndarray]


def read_logs(file: CsvFile, named: Mapping[str, Sequence[str]]) -> dict[str, Columns]:
    """The columns of each role that the file has. `named` are the user's names or patterns."""
    path = Path(file.path).expanduser()
    if not path.is_file():
        raise SettingError(f"There is no file {path.resolve()}.")
    if path.suffix.lower() == ".tsv" and file.separator == ",":
        file = replace(file, separator="tab")
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        literal = [name for names in named.values() for name in names if not {*name} & {*"*?["}]
        header = file.header(literal, ".*" if named.get("rewards") else USUAL["rewards"])
        roles = _roles(names := [name for name in header[1] if name], named)
        ids = roles.get("episodes", [])  # they may be text
        numbers = [name for names in roles.values() for name in names if name not in ids]
        table, texts, _ = file.read(header, numbers, ids)
        columns = dict(zip([*numbers, *ids], [*table.T, *texts], strict=True))
    elif path.suffix.lower() in OPENERS:
        try:
            names, read = OPENERS[path.suffix.lower()](path)
            roles = _roles(names, named)
            columns = {name: read(name) for names in roles.values() for name in names}
        except SettingError:
            raise
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise SettingError(f"{path} cannot be read: {error}") from None
    else:
        raise SettingError(f"{path}: the name must end in .csv, or in {', '.join(OPENERS)}.")
    if unused := [name for name in names if name not in columns]:
        log.info("Not used: %s", ", ".join(unused))
    return {role: {name: columns[name] for name in each} for role, each in roles.items()}


def _roles(names: Sequence[str], named: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {}
    for role, usual in USUAL.items():
        option, found = f"--{role.replace('_', '-')}", []
        for pattern in named.get(role) or ():
            matches = [n for n in names if n == pattern or n.startswith(f"{pattern}/")]
            if not (matches := matches or [n for n in names if fnmatchcase(n, pattern)]):
                raise SettingError(
                    f"{option}: there is no {pattern!r}. {did_you_mean(pattern, names)}"
                )
            found += _by_number(matches)
        if not named.get(role):
            parts = r"(\d+|[_.](\d+|[xyzw])|\[\d+\]|/.+)?" * (role in SEVERAL)
            taken = [name for each in named.values() for name in each or ()]
            matches = [n for n in names if re.fullmatch(f"({usual}){parts}", n, re.I)]
            found = _by_number([name for name in matches if name not in taken])
        stems = {re.split(r"[_.]?\d|[_.][xyzw]$|[\[/]", name)[0] for name in found}
        is_unclear = len(found) > 1 and (
            role not in SEVERAL or not named.get(role) and len(stems) > 1
        )
        if is_unclear or not found and role in REQUIRED:
            raise SettingError(f"Name the {role} with {option}. The file has: {', '.join(names)}.")
        for name in (name for each in roles.values() for name in each if name in found):
            raise SettingError(f"The column {name!r} is given two roles. Narrow the patterns.")
        roles |= {role: found} if found else {}
    return roles


def _by_number(names: list[str]) -> list[str]:
    """obs_2 comes before obs_10. Names that are not numbered keep the file's order."""
    numbers = [re.search(r"(\d+)\]?$", name) for name in names]
    stems = {
        name[: number.start()] if number else None
        for name, number in zip(names, numbers, strict=True)
    }
    if len(stems) > 1 or None in stems:
        return names
    return sorted(names, key=lambda name: int(re.findall(r"\d+", name)[-1]))


def _open_npz(path: Path) -> tuple[list[str], Any]:
    archive = np.load(path, allow_pickle=False)
    return list(archive), archive.__getitem__


def _open_hdf5(path: Path) -> tuple[list[str], Any]:
    import h5py

    file, names = h5py.File(path, "r"), list[str]()
    file.visititems(lambda name, item: names.append(name) if hasattr(item, "shape") else None)
    return names, lambda name: np.asarray(file[name])


def _open_parquet(path: Path) -> tuple[list[str], Any]:
    from pyarrow import parquet

    def read(name: str) -> np.ndarray:
        column = file.read([name]).column(0).to_numpy()
        is_nested = len(column) and isinstance(column[0], np.ndarray)
        return np.stack(column) if is_nested else column

    file = parquet.ParquetFile(path)
    return file.schema_arrow.names, read


OPENERS = {".npz": _open_npz, ".hdf5": _open_hdf5, ".h5": _open_hdf5, ".parquet": _open_parquet}
