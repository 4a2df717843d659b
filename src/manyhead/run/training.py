"""One run, from a plain config to result.json."""

import logging
import shlex
import statistics
import warnings
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from lightning.pytorch import Trainer

from manyhead.algos.algorithm import Algorithm
from manyhead.collect.evaluation import Evaluation
from manyhead.config import fits
from manyhead.config.build import bind, build_env_maker, build_evaluator
from manyhead.config.catalog import TYPED, Config, label
from manyhead.config.datasets import adopt_environment
from manyhead.config.settings import Settings, settle
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError, StorageError
from manyhead.run.assembly import assemble
from manyhead.run.callbacks.media import MediaLogging
from manyhead.run.diagnosis import diagnose
from manyhead.run.loggers.logger import Logger
from manyhead.run.monitor import AtomicCheckpointIO, Monitor
from manyhead.run.placement import choose_accelerator, choose_precision, should_compile
from manyhead.run.tails import episodes_for, score_of, unresolved_tail
from manyhead.run.warm_start import adopt_shape, adopt_weights
from manyhead.storage.checkpoint import Checkpoint
from manyhead.storage.curve import draw_curve
from manyhead.storage.folder import RunFolder
from manyhead.storage.metrics import Listener

Result = dict[str, Any]


def train(
    config: Config,
    path: str | Path,
    typed: Collection[str] = (),
    listeners: Sequence[Listener] = (),
    quiet: bool = False,
) -> Result:
    """A new run in the folder `path`. `typed` are the keys that the user set by hand.

    A config from `compose` already lists the keys of its overrides.
    """
    folder, typed = RunFolder(path), [*typed, *config.pop(TYPED, ())]
    with ExitStack() as stack:
        adopt_shape(config, typed)
        run = Run(config, folder, typed, listeners, stack)
        if problem := unresolved_tail(run.algorithm):
            raise SettingError(problem)
        adopt_weights(config, run.algorithm)
        stack.enter_context(folder.locked())
        if folder.holds_a_run():
            raise StorageError(
                f"{folder.path} already holds a run. Carry it on with "
                f"{shlex.quote(f'resume={folder.path}')}, or choose another hydra.run.dir."
            )
        return run.fit(quiet)


class Run:
    """Making one checks the whole config and builds its objects, but writes nothing."""

    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        typed: Collection[str],
        listeners: Sequence[Listener],
        stack: ExitStack,
    ) -> None:
        self.config, self.folder = config, folder
        config.pop(TYPED, None)
        adopt_environment(config, typed)
        self.settings = settings = settle(config)
        fits.drop_leaked_keys(config, typed)
        fits.require_fitting_pieces(config)
        self.algorithm: Algorithm = stack.enter_context(closing(assemble(config, typed)))
        self.env_maker = build_env_maker(config)
        self.accelerator = choose_accelerator(self.algorithm, settings)
        config["compile"] = should_compile(self.algorithm, settings, self.accelerator)
        config["precision"] = choose_precision(settings, config["compile"], self.accelerator)
        if config["compile"]:
            self.algorithm.compile_graphs(config["precision"])
        count = self.env_maker.count if settings.eval.count == "auto" else settings.eval.count
        if settings.eval.episodes == "auto":
            measure = self.algorithm.pieces.measure
            config["eval"]["episodes"] = episodes_for(measure.tail(measure.parameter))
        if episodes := config["eval"]["episodes"]:
            eval_env = self.env_maker.for_evaluation(min(count, episodes))
            self.eval_env = stack.enter_context(closing(eval_env))
        self.evaluator = build_evaluator(config)
        self.logger: Logger = bind(config, "logger", Logger)()
        listeners = [
            MediaLogging(self.logger, self.algorithm, self.env_maker, folder.path),
            *listeners,
        ]
        self.monitor = Monitor(
            self.algorithm, config, settings, folder, self.evaluate, listeners, self.logger
        )

    def evaluate(self) -> Evaluation:
        plan, episodes = self.settings.eval, self.config["eval"]["episodes"]
        if not episodes:
            return Evaluation([], 0)
        return self.evaluator(
            self.algorithm.policy,
            self.eval_env,
            episodes,
            self.settings.seed,
            plan.max_steps,
            "best" if plan.deterministic else "explore",
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        if Spec.from_plain(checkpoint["spec"]) != self.algorithm.spec:
            raise StorageError("The environment's spaces have changed since this run was saved.")
        try:
            self.algorithm.load_state_dict(checkpoint["state_dict"])
        except RuntimeError as error:
            raise StorageError(f"{self.folder.last} does not fit its config: {error}") from error
        self.monitor.restore(checkpoint)

    def fit(self, quiet: bool = False) -> Result:
        self.monitor.quiet, status = quiet, "failed"
        self.logger.start(self.config, self.folder.path)
        try:
            result = self._fit()
            status = result["status"]
            return result
        finally:
            self.logger.finish(status)

    def _fit(self) -> Result:
        self.folder.write_config(self.config)
        self.monitor.table.rewrite()
        self._report("running")
        try:
            with closing(self.monitor), warnings.catch_warnings():
                if self.algorithm.env_steps < self.settings.steps:
                    _trainer(self.monitor, self.accelerator, self.settings).fit(self.algorithm)
        except Exception as error:
            with suppress(StorageError):  # on a full disk, the first failure is the one to tell
                self._report("failed", error=f"{type(error).__name__}: {error}")
            raise
        draw_curve(self.monitor.table.rows, label(self.config), self.folder.curve)
        if self.algorithm.env_steps >= self.settings.steps:
            rows, best = self.monitor.table.rows, self.folder.best
            return self._report(
                "finished", warnings=diagnose(rows, self.algorithm, self.config, best)
            )
        if self.monitor.pruned:
            return self._report("pruned")
        return self._report("interrupted", signal=self.monitor.stop.signal)

    def _report(self, status: str, **details: Any) -> Result:
        returns = self.monitor.returns
        result = {
            "status": status,
            "env_steps": self.algorithm.env_steps,
            "return_mean": statistics.fmean(returns) if returns else None,
            "return_std": statistics.pstdev(returns) if returns else None,
            "returns": returns,
            "seconds": round(self.monitor.seconds, 2),
            **details,
        }
        measure = self.algorithm.pieces.measure
        if returns and not measure.neutral:
            result["score"], result["score_error"] = score_of(measure, returns)
        self.folder.write_result(result)
        return result


def _trainer(monitor: Monitor, accelerator: str, settings: Settings) -> Trainer:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # Advice for supervised learning, which does not apply.
    for message in (".*no optimizer", "GPU available but not used", ".*LeafSpec"):
        warnings.filterwarnings("ignore", message)
    devices = settings.trainer.devices
    return Trainer(
        accelerator=accelerator,
        devices=1 if accelerator == "cpu" or devices == 1 else list(devices),
        callbacks=[monitor],
        plugins=[AtomicCheckpointIO()],
        max_epochs=-1,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
