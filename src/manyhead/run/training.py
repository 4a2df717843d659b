"""One run, from a plain config to result.json."""

import shlex
import statistics
import warnings
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import torch

from manyhead.algos.algorithm import Algorithm
from manyhead.collect.evaluation import Evaluation
from manyhead.config import fits
from manyhead.config.build import bind, build_callbacks, build_env_maker
from manyhead.config.catalog import TYPED, Config, label
from manyhead.config.datasets import adopt_environment
from manyhead.config.settings import settle
from manyhead.envs.finding import id_of
from manyhead.envs.spec import Spec
from manyhead.errors import FolderTaken, SettingError, StorageError
from manyhead.run.assembly import assemble
from manyhead.run.callbacks.media import MediaLogging
from manyhead.run.callbacks.saving import Paused
from manyhead.run.callbacks.standard import StandardCallbacks
from manyhead.run.checkpoint_io import AtomicCheckpointIO
from manyhead.run.diagnosis import diagnose
from manyhead.run.judge import Judge
from manyhead.run.loggers.guarded import Guarded
from manyhead.run.loggers.logger import Logger
from manyhead.run.placement import (
    choose_accelerator,
    choose_precision,
    choose_threads,
    select_device,
    should_compile,
)
from manyhead.run.tails import score_of, unresolved_tail
from manyhead.run.teaching import adopt_teachers_environment
from manyhead.run.trainer import UserCallback, make_trainer, sort_callbacks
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
    callbacks: Sequence[UserCallback] = (),
) -> Result:
    """Train a new run, and return what its result.json holds.

    Args:
        config: From `compose`. It is changed in place to the resolved config.
        path: The run's folder, which must not hold a run.
        typed: More keys that the user chose. Those of `compose`'s overrides are already known.
        listeners: Each is called with every row of metrics, and with the returns if the row has an
            evaluation. If one returns True, the run ends as `pruned`.
        quiet: Show no progress.
        callbacks: Lightning callbacks, and Lightning loggers.
    """
    folder, typed = RunFolder(path), [*typed, *config.pop(TYPED, ())]
    with ExitStack() as stack:
        adopt_shape(config, typed)
        run = Run(config, folder, typed, listeners, stack, callbacks)
        if problem := unresolved_tail(run.algorithm):
            raise SettingError(problem)
        adopt_weights(config, run.algorithm)
        stack.enter_context(folder.locked())
        if folder.holds_a_run():
            raise FolderTaken(
                f"{folder.path} already holds a run. Carry it on with "
                f"{shlex.quote(f'resume={folder.path}')} (and a larger steps, if it has finished), "
                "or choose another hydra.run.dir."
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
        callbacks: Sequence[UserCallback] = (),
    ) -> None:
        self.config, self.folder = config, folder
        config.pop(TYPED, None)
        config["env"]["id"] = id_of(config["env"]["id"])
        adopt_environment(config, typed)
        adopt_teachers_environment(config, typed)
        self.settings = settings = settle(config)
        select_device(settings)
        fits.drop_leaked_keys(config, typed)
        fits.require_fitting_pieces(config)
        self.env_maker = build_env_maker(config)
        self.algorithm: Algorithm = stack.enter_context(
            closing(assemble(config, typed, maker=self.env_maker))
        )
        config["env"].update(self.env_maker.resolved())
        self.algorithm.require_own_optimizers()
        users, self.lightning_loggers = sort_callbacks([*build_callbacks(config), *callbacks])
        config["threads"] = choose_threads(self.algorithm, settings)
        torch.set_num_threads(config["threads"])
        self.accelerator = choose_accelerator(self.algorithm, settings)
        if settings.compile == "auto" or settings.compiled_for not in (None, self.accelerator):
            settings, config["compiled_for"] = replace(settings, compile="auto"), self.accelerator
        config["compile"] = should_compile(self.algorithm, settings, self.accelerator)
        config["precision"] = choose_precision(settings, config["compile"], self.accelerator)
        if config["compile"]:
            self.algorithm.compile_graphs(config["precision"])
        self.judge = Judge(config, settings, self.algorithm, self.env_maker, stack)
        self.logger = cast(Logger, Guarded(bind(config, "logger", Logger)()))
        listeners = [
            MediaLogging(self.logger, self.algorithm, self.judge.maker, folder.path),
            *listeners,
        ]
        self.callbacks = StandardCallbacks(
            self.algorithm, config, settings, folder, self.judge, listeners, self.logger, users
        )
        self.checkpoint_io = AtomicCheckpointIO(self.callbacks.description)

    def evaluate(self) -> Evaluation:
        return self.judge()

    def restore(self, checkpoint: Checkpoint) -> None:
        if (saved := Spec.from_plain(checkpoint["spec"])) != self.algorithm.spec:
            raise StorageError(
                "The environment's spaces have changed since this run was saved. "
                f"{saved.differences(self.algorithm.spec)}"
            )
        try:
            self.algorithm.load_state_dict(checkpoint["state_dict"])
        except RuntimeError as error:
            raise StorageError(f"{self.folder.last} does not fit its config: {error}") from error
        self.callbacks.restore(checkpoint)
        self.checkpoint_io.resume_from(checkpoint)
        self.algorithm.strict_loading = False  # Lightning is given no weights to load again

    def fit(self, quiet: bool = False) -> Result:
        self.callbacks.progress.quiet, status = quiet, "failed"
        self.logger.start(self.config, self.folder.path)
        try:
            result = self._fit()
            status = result["status"]
            return result
        finally:
            self.logger.finish(status)
            if status == "interrupted":
                self.callbacks.signals.pass_on()

    def _fit(self) -> Result:
        callbacks, rows = self.callbacks, self.callbacks.table.rows
        if not (self.checkpoint_io.resumed and self.folder.config.exists()):
            self.folder.write_config(self.config)
        callbacks.table.rewrite()
        self._report("running")
        is_paused = False
        try:
            with closing(callbacks), warnings.catch_warnings():
                is_at_target = rows and callbacks.target.is_reached(rows[-1])
                if not (self.algorithm.budget_is_spent or is_at_target):
                    self._train()
        except Paused:
            is_paused = True
        except Exception as error:
            with suppress(StorageError):  # on a full disk, the first failure is the one to tell
                self._report("failed", error=f"{type(error).__name__}: {error}")
            raise
        draw_curve(rows, label(self.config), self.folder.curve)
        if not is_paused:
            rows = callbacks.evaluation.comparable(rows)
            found = diagnose(rows, self.algorithm, self.config, self.folder.best)
            late = {"signal": callbacks.signals.signal} if callbacks.signals.signal else {}
            return self._report("finished", warnings=found, **late)
        if callbacks.rows.pruned:
            return self._report("pruned", signal=callbacks.signals.signal)
        return self._report("interrupted", signal=callbacks.signals.signal)

    def _train(self) -> None:
        trainer = make_trainer(
            self.callbacks.in_order,
            self.lightning_loggers,
            self.checkpoint_io,
            self.accelerator,
            self.settings.trainer,
            self.folder.path,
        )
        trainer.fit(
            self.algorithm, ckpt_path=self.folder.last if self.checkpoint_io.resumed else None
        )

    def _report(self, status: str, **details: Any) -> Result:
        returns, rows = self.callbacks.evaluation.returns, self.callbacks.table.rows
        evaluated = next((row for row in reversed(rows) if "eval/score" in row), {})
        result = {
            "status": status,
            "env_steps": self.algorithm.env_steps,
            "return_mean": statistics.fmean(returns) if returns else None,
            "return_std": statistics.pstdev(returns) if returns else None,
            "returns": returns,
            "seconds": round(self.callbacks.clock.seconds, 2),
            "metrics": {
                name: value for name, value in evaluated.items() if name.startswith("eval/")
            },
            **details,
        }
        measure = self.algorithm.pieces.measure.for_scores
        if returns and not measure.neutral:
            result["score"], result["score_error"] = score_of(measure, returns)
        self.folder.write_result(result)
        return result
