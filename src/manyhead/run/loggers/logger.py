"""What a run tells a logger."""

from pathlib import Path
from typing import Any

import numpy as np

from manyhead.config.catalog import Config
from manyhead.storage.metrics import Row


class Logger:
    """By itself, shows nothing. Every `env_steps` is a count of environment steps."""

    wants_videos = False

    def start(self, config: Config, folder: Path) -> None:
        """May add to `config["logger"]` what it needs to carry on after a resume."""

    def row(self, row: Row) -> None:
        """A row of metrics.csv."""

    def histogram(self, name: str, values: np.ndarray, env_steps: int) -> None:
        """Evaluation returns, or those that the critic predicts."""

    def table(self, name: str, rows: list[dict[str, Any]], env_steps: int) -> None:
        """Such as a league's payoffs."""

    def picture(self, name: str, pixels: np.ndarray, env_steps: int) -> None:
        """Bytes [H, W, 3], such as what a world model imagines."""

    def video(self, path: Path, env_steps: int) -> None:
        """One evaluation episode."""

    def checkpoint(self, path: Path, env_steps: int) -> None:
        """Called once the file is whole."""

    def finish(self, status: str) -> None:
        """`status` is that of result.json."""
