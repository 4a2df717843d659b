"""Reinforcement-learning experiments: fast, risk-aware and resumable bit for bit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manyhead.run.compose import get_algorithm
    from manyhead.run.deploy import load_policy
    from manyhead.run.playing import load_mixture

__all__ = ["get_algorithm", "load_mixture", "load_policy"]

_HOMES = {
    "get_algorithm": "manyhead.run.compose",
    "load_policy": "manyhead.run.deploy",
    "load_mixture": "manyhead.run.playing",
}


def __getattr__(name: str) -> Any:
    # Imported on first use: torch takes seconds, which `--help` and workers must not pay.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'manyhead' has no attribute {name!r}")
