"""One trial's job: train each seed, report along the way, and tell the study how it ended."""

import statistics
import sys
import traceback
from collections.abc import Collection
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.trial import TrialState

from manyhead.config import trust
from manyhead.config.catalog import Config
from manyhead.config.settings import settle
from manyhead.errors import ManyheadError
from manyhead.run.resuming import resume
from manyhead.run.tails import episodes_for
from manyhead.run.training import Result, train
from manyhead.search.settings import SearchSettings
from manyhead.search.study import fail, open_study, running_trial
from manyhead.storage.folder import RunFolder
from manyhead.storage.metrics import Row
from manyhead.validation import checked


def run_trial(config: Config, settings: Config, folder: Path, typed: Collection[str]) -> None:
    """Safe to call again after a kill: finished seeds are kept, and a broken one is resumed."""
    search = SearchSettings(**checked(SearchSettings, settings, "search."))
    assert search.trial is not None
    with FileLock(folder / ".lock"):  # a killed sweep's worker may still be finishing this trial
        study = open_study(search, folder.parent)
        if study.get_trials(deepcopy=False)[search.trial].state.is_finished():
            return
        try:
            trial = running_trial(study, search.trial)
            _require_progress(trial, folder)
            with trust.allowing(trust.needed_by(config)):  # for resuming; the job has checked it
                signal = _run_seeds(trial, config, search, folder, typed)
        except (Exception, SystemExit) as error:  # an environment may call sys.exit
            (folder / "error.txt").write_text(traceback.format_exc(), encoding="utf-8")
            fail(study, search.trial, error)
            return
    if signal:
        sys.exit(128 + signal)  # a trial that is still running is adopted by the next sweep


def _require_progress(trial: optuna.Trial, folder: Path) -> None:
    """A trial that kills its process would otherwise be resumed, and kill it, for ever."""
    saved = sorted(path.stat().st_mtime_ns for path in folder.glob("seed_*/checkpoints/last.ckpt"))
    starts = [*trial.user_attrs.get("starts", []), str(saved[-1:])]
    if len(starts) > 2 and starts[-1] == starts[-2]:
        raise ManyheadError("its process died twice, the second time before it could save again")
    trial.set_user_attr("starts", starts[-3:])


def _run_seeds(
    trial: optuna.Trial,
    config: Config,
    search: SearchSettings,
    folder: Path,
    typed: Collection[str],
) -> int | None:
    """Returns the signal that asked it to stop, if one came."""
    if config["eval"]["episodes"] == "auto" and search.objective == "cvar":
        config["eval"]["episodes"] = episodes_for(search.level)
    settings = settle(config)
    period = int(settings.eval.every) or settings.steps
    scores: list[float] = []

    def is_weak(index: int, row: Row, returns: list[float]) -> bool:
        is_late = search.max_seconds and row["time/seconds"] > search.max_seconds
        if is_late and row["env_steps"] < settings.steps:
            trial.set_user_attr("reason", f"slower than search.max_seconds={search.max_seconds:g}")
            return True
        if not returns:
            return False
        # Numbered by period, so that trials with different rollout sizes line up.
        periods = -(-settings.steps // period)
        step = index * periods + min(int(row["env_steps"]) // period, periods) - 1
        if step not in trial.study.get_trials(deepcopy=False)[trial.number].intermediate_values:
            trial.report(search.score(returns, row), max(step, 0))
        return trial.should_prune()

    for index in range(search.seeds):
        seed, listeners = settings.seed + index, [partial(is_weak, index)]
        path = folder / f"seed_{seed}"
        if RunFolder(path).holds_a_run():
            result = _result_of(path, config, listeners)
        else:
            result = train(deepcopy(config) | {"seed": seed}, path, typed, listeners, quiet=True)
        signal = result.get("signal")
        if result["status"] == "interrupted" or (signal and index + 1 < search.seeds):
            return signal
        if result["status"] == "pruned":
            trial.study.tell(trial, state=TrialState.PRUNED)
            return signal
        scores.append(search.score(result["returns"], result["metrics"]))
    trial.set_user_attr("scores", scores)
    trial.study.tell(trial, statistics.fmean(scores))
    return signal


def _result_of(path: Path, config: Config, listeners: Any) -> Result:
    """Of a seed that was begun before. One that a callback has finished early is not trained on."""
    result = RunFolder(path).read_result()
    if result.get("status") == "finished" and "metrics" in result:
        return result | {"signal": None}
    return resume(path, [f"env.id='{config['env']['id']}'"], listeners, quiet=True)
