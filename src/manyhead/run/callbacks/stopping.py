"""Turning Ctrl-C and SIGTERM into a stop between iterations."""

import logging
import signal
import threading
from typing import Any

log = logging.getLogger(__name__)


class StopRequest:
    """`signal` is the first one received. A second ends the process at once."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self.previous: dict[int, Any] = {}

    def listen(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self.previous.setdefault(number, signal.signal(number, self._note))

    def _note(self, number: int, frame: Any) -> None:
        self.signal = number
        for each in self.previous:
            signal.signal(each, signal.SIG_DFL)
        log.warning("Stopping after this iteration, to save. Signal again to stop at once.")

    def release(self) -> None:
        for number, handler in self.previous.items():
            signal.signal(number, handler)
