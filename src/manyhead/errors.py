"""Errors with a known cause. The commands print their message without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

OLD_GYM = "Write `import gymnasium as gym`, or wrap the environment with the package shimmy."


class ManyheadError(Exception):
    """A failure with a known cause."""


class SettingError(ManyheadError, ValueError):
    """A setting, or a combination of settings, that cannot work."""


class Untrusted(SettingError):
    """A config names code or a file that the user has not allowed. `name` is what to allow."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class EnvError(ManyheadError):
    """An environment broke its contract."""


class WorkerError(ManyheadError):
    """Workers keep failing. The learner is between iterations, so it can still be saved."""


class StorageError(ManyheadError):
    """A run folder or checkpoint cannot be read or written."""


class FolderTaken(StorageError):
    """A new run was given the folder of another."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or all of them if none is near."""
    options = sorted(known)
    by_lower_case = {option.lower(): option for option in options}
    if nearest := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(options)}."


def metric_hint(missing: str, present: Iterable[str]) -> str:
    rule = " The last info of every episode must have the key, also when its value is false."
    return did_you_mean(missing, present) + rule * missing.startswith("info/")
