"""Starting or joining Ray. Imports neither Ray nor torch until it must."""

import atexit
import logging
import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from manyhead.errors import SettingError
from manyhead.extras import require_extra


@cache
def _home() -> tempfile.TemporaryDirectory[str]:
    """One for the process: Ray writes its token there once, and every later Ray needs it."""
    home = tempfile.TemporaryDirectory()
    atexit.register(home.cleanup)
    (Path(home.name) / "ray_bootstrap_config.yaml").write_text("{}\n")
    return home


@contextmanager
def offline_ray() -> Iterator[None]:
    """A Ray started in here stays on loopback.

    Even with usage statistics off, Ray asks cloud metadata addresses who it runs on, unless its
    home folder has a cluster config. It reads the loopback switch when it is first imported.
    """
    switches = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    # At Ray's own low priority, a worker takes minutes to start on a busy machine.
    switches["RAY_worker_niceness"] = os.environ.get("RAY_worker_niceness", "0")  # noqa: SIM112
    # Python finds packages installed for the user under the home folder.
    user_base = os.environ.get("PYTHONUSERBASE", str(Path.home() / ".local"))
    with patch.dict(os.environ, switches | {"HOME": _home().name, "PYTHONUSERBASE": user_base}):
        yield


@contextmanager
def ray_session(address: str | None, cpus: int) -> Iterator[None]:
    """Joins `address`, or starts a Ray of `cpus` slots. One that is already running is left so."""
    require_extra("ray")
    is_main = threading.current_thread() is threading.main_thread()
    ours = signal.getsignal(signal.SIGTERM)
    with ExitStack() as stack:
        if address is None:
            stack.enter_context(offline_ray())
        import ray

        if ray.is_initialized():
            yield
            return
        local: dict[str, Any] = {
            "num_cpus": cpus,
            "include_dashboard": False,
            "_node_ip_address": "127.0.0.1",
        }
        try:
            ray.init(address or "local", logging_level=logging.ERROR, **({} if address else local))
        except ConnectionError as error:
            raise SettingError(f"collector.address={address}: {error}") from None
        stack.callback(ray.shutdown)
        if is_main:
            signal.signal(signal.SIGTERM, ours)  # Ray's would exit without saving
        yield
