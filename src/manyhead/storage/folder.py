"""The folder of one run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from manyhead.config.catalog import Config, read_yaml
from manyhead.config.upgrade import upgraded
from manyhead.errors import StorageError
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
            config = read_yaml(self.config)
        except (OSError, yaml.YAMLError) as error:
            raise StorageError(f"{self.path} is not a run folder: {error}") from None
        if not is_run_config(config):
            raise StorageError(f"{self.config} is not the config of a run.")
        return upgraded(config)

    def write_result(self, result: dict[str, Any]) -> None:
        with replacing(self.result) as file:
            file.write(json.dumps(result, indent=2).encode() + b"\n")
