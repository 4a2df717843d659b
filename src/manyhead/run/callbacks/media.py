"""Passing a run's rows, distributions, exhibits and videos to its logger."""

import csv
import logging
from pathlib import Path

import numpy as np
import torch

from manyhead.algos.algorithm import Algorithm, Exhibit
from manyhead.deploy.video import record
from manyhead.envs.make import EnvMaker
from manyhead.run.loggers.logger import Logger
from manyhead.storage.metrics import Row
from manyhead.streams import RandomStream

log = logging.getLogger(__name__)
LONGEST_VIDEO = 1000  # steps


class MediaLogging:
    """A listener. It draws on no stream of the run's, so a logger never changes what is learned."""

    def __init__(self, logger: Logger, algorithm: Algorithm, maker: EnvMaker, folder: Path) -> None:
        self.logger, self.algorithm, self.maker, self.folder = logger, algorithm, maker, folder
        self.films = logger.wants_videos

    def __call__(self, row: Row, returns: list[float]) -> None:
        self.logger.row(row)
        if not returns:
            return
        algorithm, steps = self.algorithm, self.algorithm.env_steps
        self.logger.histogram("eval/returns", np.array(returns), steps)
        with torch.no_grad(), RandomStream(0, "showing").active(algorithm.device):
            predicted, exhibits = algorithm.predicted_returns(), algorithm.exhibits()
        for name, exhibit in exhibits.items():
            self._exhibit(name, exhibit, steps)
        if predicted is not None:
            self.logger.histogram("critic/returns", predicted.flatten().cpu().numpy(), steps)
        if self.films:
            self._film(steps)

    def _exhibit(self, name: str, exhibit: Exhibit, steps: int) -> None:
        if isinstance(exhibit, torch.Tensor):
            from matplotlib.image import imsave

            imsave(self.folder / f"{name}.png", picture := exhibit.cpu().numpy())
            self.logger.picture(name, picture, steps)
            return
        with (self.folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, exhibit[0])
            writer.writeheader()
            writer.writerows(exhibit)
        self.logger.table(name, exhibit, steps)

    def _film(self, steps: int) -> None:
        path = self.folder / "videos" / f"{steps}.mp4"
        try:
            record(
                self.algorithm.policy, self.maker, path, 1, self.algorithm.task.seed, LONGEST_VIDEO
            )
        except Exception as error:  # a renderer may fail in any way, and training is worth more
            log.warning("Carrying on without videos: %s", error)
            self.films = False
        else:
            self.logger.video(path, steps)
