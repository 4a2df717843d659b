"""Weights & Biases. It never prompts, and without a login or a server it logs offline."""

import logging
import os
import shlex
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from manyhead.config.catalog import Config, label
from manyhead.ranges import Positive
from manyhead.run.loggers.logger import Logger
from manyhead.storage.metrics import Row

log = logging.getLogger(__name__)


class Wandb(Logger):
    def __init__(
        self,
        *,
        project: str,
        entity: str | None,
        group: str | None,
        tags: list[str],
        run_id: str | None,
        videos: bool,
        checkpoints: bool,
        timeout: Positive,
    ) -> None:
        self.identity: Config = {"project": project, "entity": entity, "group": group, "tags": tags}
        self.identity["id"] = run_id or uuid.uuid4().hex[:12]
        self.wants_videos, self.checkpoints, self.timeout = videos, checkpoints, timeout

    def start(self, config: Config, folder: Path) -> None:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        self.wandb: Any = wandb
        config["logger"]["run_id"] = self.identity["id"]
        options = self.identity | {"config": config, "dir": folder, "reinit": "create_new"}
        options["name"] = f"{label(config)}, seed {config['seed']}"
        self.run = self._connected(options) or self._init(options, mode=self._local_mode())
        # A killed run goes back to its checkpoint, and the server has the rows since then already.
        self.sent_until = self.run.summary.get("env_steps", -1) if self.run.resumed else -1
        self.run.define_metric("*", step_metric="env_steps")
        if self.run.offline:
            where = shlex.quote(str(folder / "wandb"))
            log.info(
                "wandb is offline. To upload: wandb login && wandb sync %s/offline-run-*", where
            )

    def _init(self, options: Config, **more: Any) -> Any:
        settings = self.wandb.Settings(console="off", silent=True, init_timeout=self.timeout)
        return self.wandb.init(**options, **more, settings=settings)

    def _local_mode(self) -> str:
        return "disabled" if os.environ.get("WANDB_MODE") == "disabled" else "offline"

    def _connected(self, options: Config) -> Any:
        if os.environ.get("WANDB_MODE") in ("offline", "dryrun", "disabled"):
            return None
        try:
            if not self.wandb.login(prompt=False, verify=False):
                return None
            run = self._init(options, resume="allow")
        except self.wandb.Error as error:
            log.warning("wandb cannot start online: %s", error)
            self.wandb.teardown()  # or its service would still hold the run's id
            return None
        log.info("wandb: %s", run.url)
        return run

    def _log(self, values: Config) -> None:
        if values["env_steps"] > self.sent_until:
            self.run.log(values)

    def row(self, row: Row) -> None:
        self._log(dict(row))

    def histogram(self, name: str, values: np.ndarray, env_steps: int) -> None:
        low, high = float(values.min()), float(values.max())
        margin = 1e-6 * max(abs(low), abs(high), 1e-6)  # values may differ by rounding alone
        counts = np.histogram(values.astype(float), 64, (low - margin, high + margin))
        self._log({name: self.wandb.Histogram(np_histogram=counts), "env_steps": env_steps})

    def table(self, name: str, rows: list[dict[str, Any]], env_steps: int) -> None:
        table = self.wandb.Table(list(rows[0]), [list(row.values()) for row in rows])
        self._log({name: table, "env_steps": env_steps})

    def picture(self, name: str, pixels: np.ndarray, env_steps: int) -> None:
        self._log({name: self.wandb.Image(pixels), "env_steps": env_steps})

    def video(self, path: Path, env_steps: int) -> None:
        self._log({"eval/video": self.wandb.Video(str(path), format="mp4"), "env_steps": env_steps})

    def checkpoint(self, path: Path, env_steps: int) -> None:
        if self.checkpoints:
            artifact = self.wandb.Artifact(
                f"{self.run.id}-{path.stem}", "model", metadata={"env_steps": env_steps}
            )
            artifact.add_file(str(path))
            self.run.log_artifact(artifact)

    def finish(self, status: str) -> None:
        self.run.summary["status"] = status
        self.run.finish(exit_code=int(status == "failed"))
