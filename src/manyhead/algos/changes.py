"""Settings that are changed while a run trains, as by a callback that anneals one."""

import logging
from collections.abc import Collection
from dataclasses import fields
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from manyhead.errors import SettingError
from manyhead.graphs.reads import SCALARS
from manyhead.optim.optimizer import Optimizer
from manyhead.validation import converted, keywords

log = logging.getLogger(__name__)
# Built-in algorithms read these in `build` only to check them, and then again at each use.
CHECKED_IN_BUILD = ("*_coeff", "batch_count", "batch_size", "steps_per_env", "updates", "epochs")


class Changes:
    """Makes a change to an algorithm's setting take effect and outlast a resume, or refuses it."""

    def __init__(self) -> None:
        self.original: dict[str, Any] = {}  # empty until the algorithm is built
        self.current: dict[str, Any] = {}  # only those that were changed
        self.fixed: set[str] = set()
        self.optimizers: list[tuple[Optimizer, str]] = []  # each with the name of its rate

    def begin(self, algorithm: Any, read_in_build: Collection[str]) -> None:
        """A built-in setting that `build` has read may have been copied, so it is fixed."""
        self.original = {
            f.name: getattr(algorithm, f.name) for f in fields(algorithm)[1:] if f.init
        }
        ours = [cls for cls in type(algorithm).__mro__ if cls.__module__.startswith("manyhead.")]
        built_in = {name for cls in ours for name in vars(cls).get("__annotations__", ())}
        rates = {"learning_rate", *(rate for _, rate in self.optimizers)}
        self.fixed = {
            name
            for name in built_in & self.original.keys()
            if algorithm.settings_are_copied
            or name in read_in_build
            and name not in rates
            and not any(fnmatchcase(name, pattern) for pattern in CHECKED_IN_BUILD)
        }

    def require_valid(self, algorithm: Any, name: str, value: Any) -> None:
        """As a config's value is checked, except that a schedule may take a rate down to 0."""
        cls: type = type(algorithm)
        is_checked = isinstance(value, SCALARS) and name in keywords(cls)
        if is_checked and not (value == 0 and name.endswith("learning_rate")):
            converted(cls, name, value, "algo.")

    def warn_if_misspelt(self, name: str) -> None:
        """Called for a new attribute that is no setting. It stays, as it may be a callback's."""
        for setting in get_close_matches(name, self.original, n=1, cutoff=0.9):
            log.warning(
                "The algorithm has no setting '%s', so assigning it has no effect. Did you mean "
                "'%s'?",
                name,
                setting,
            )

    def require_changeable(self, name: str) -> None:
        if name in self.fixed:
            raise SettingError(
                f"algo.{name} cannot change during a run, because other parts were built with its "
                "value. Stop the run, and resume it with the new value if resuming allows that."
            )

    def apply(self, algorithm: Any, name: str) -> None:
        """Called once the attribute has its new value."""
        value = getattr(algorithm, name)
        if isinstance(value, SCALARS):
            self.current[name] = float(value) if isinstance(value, float) else value  # not NumPy's
        for optimizer, rate in self.optimizers:
            if name in (rate, "learning_rate"):
                optimizer.first_rate = getattr(algorithm, rate) or algorithm.learning_rate
                optimizer.rate.fill_(optimizer.first_rate)

    def state_dict(self) -> dict[str, tuple[Any, Any]]:
        return {name: (self.original[name], value) for name, value in self.current.items()}

    def restore(self, algorithm: Any, saved: dict[str, tuple[Any, Any]]) -> None:
        for name, (original, value) in saved.items():
            if self.original[name] == original:  # otherwise the user resumed with a new value
                setattr(algorithm, name, value)
