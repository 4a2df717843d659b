"""TensorBoard event files in the run's folder."""

from pathlib import Path

import numpy as np

from manyhead.config.catalog import Config
from manyhead.extras import require_extra
from manyhead.run.loggers.logger import Logger
from manyhead.storage.metrics import Row


class TensorBoard(Logger):
    def __init__(self) -> None:
        require_extra("tensorboard")

    def start(self, config: Config, folder: Path) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self.writer = SummaryWriter(str(folder / "tensorboard"))

    def row(self, row: Row) -> None:
        for name in row.keys() - {"env_steps"}:
            self.writer.add_scalar(name, row[name], row["env_steps"])

    def histogram(self, name: str, values: np.ndarray, env_steps: int) -> None:
        self.writer.add_histogram(name, values, env_steps)

    def picture(self, name: str, pixels: np.ndarray, env_steps: int) -> None:
        self.writer.add_image(name, pixels, env_steps, dataformats="HWC")

    def finish(self, status: str) -> None:
        self.writer.close()
