"""Keeping a logger's failure from ending a run."""

import logging
from collections.abc import Callable
from typing import Any

from manyhead.errors import SettingError
from manyhead.run.loggers.logger import Logger

log = logging.getLogger(__name__)


class Guarded:
    """Has the methods of `logger`. Each warns of its first failure, and the run goes on."""

    def __init__(self, logger: Logger) -> None:
        self.logger, self.wants_videos = logger, logger.wants_videos
        self.failed: set[str] = set()

    def __getattr__(self, name: str) -> Callable[..., None]:
        method = getattr(self.logger, name)

        def guarded(*arguments: Any) -> None:
            try:
                if "start" not in self.failed:
                    method(*arguments)
            except Exception as error:  # a service or its library may fail in any way
                if name == "start" and isinstance(error, SettingError):
                    raise
                if name not in self.failed:
                    log.warning("The logger's %s() failed, and training goes on: %r", name, error)
                self.failed.add(name)

        return guarded
