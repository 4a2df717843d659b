"""The folder of one run."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from manyhead.config.catalog import Config
from manyhead.config.upgrade import upgraded
from manyhead.config.yaml_files import read_checked
from manyhead.errors import SettingError, StorageError
from manyhead.files import replacing


def is_run_config(config: Any) -> bool:
    groups = [config.get(name) for name in ("algo", "env")] if isinstance(config, dict) else [None]
    return all(isinstance(group, dict) for group in groups) and "id" in config["env"]


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config = self.path / "config.yaml"
        self.metrics = self.path / "metrics.csv"
        self.curve = self.path / "learning_curve.png"
        self.result = self.path / "result.json"
        self.last = self.path / "checkpoints" / "last.ckpt"
        self.previous = self.path / "checkpoints" / "previous.ckpt"
        self.best = self.path / "checkpoints" / "best.ckpt"

    def holds_a_run(self) -> bool:
        return any(file.exists() for file in (self.config, self.metrics, self.result, self.last))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock however its holder ends."""
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise StorageError(f"Another process is training in {self.path}.") from None
        except OSError as error:
            raise StorageError(f"Cannot write in {self.path}: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()

    def write_config(self, config: Config) -> None:
        with replacing(self.config) as file:
            yaml.safe_dump(config, file, sort_keys=False, allow_unicode=True, encoding="utf-8")

    def read_config(self) -> Config:
        try:
            config = read_checked(self.config)
        except SettingError as error:
            raise StorageError(f"{self.path} is not a run folder: {error}") from None
        if not is_run_config(config):
            raise StorageError(f"{self.config} is not the config of a run.")
        return upgraded(config)

    def read_result(self) -> dict[str, Any]:
        """Empty if there is none."""
        try:
            return json.loads(self.result.read_bytes()) if self.result.exists() else {}
        except ValueError as error:
            raise StorageError(f"{self.result} is damaged: {error}") from None

    def keep_previous(self) -> None:
        """Before last.ckpt is replaced: keep it, if the disk has room for the next one twice."""
        with suppress(OSError):  # such as a file system without links
            self.previous.unlink(missing_ok=True)
            if shutil.disk_usage(self.path).free > 2 * self.last.stat().st_size:
                self.previous.hardlink_to(self.last)

    def write_result(self, result: dict[str, Any]) -> None:
        with replacing(self.result) as file:
            file.write(json.dumps(result, indent=2).encode() + b"\n")
