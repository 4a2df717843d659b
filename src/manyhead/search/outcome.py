"""What a study leaves behind: the winner's config, the command that replays it, and plots."""

import logging
import shlex
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from manyhead.config.presets import write_whole_config
from manyhead.errors import ManyheadError
from manyhead.files import replacing
from manyhead.search.settings import SearchSettings
from manyhead.search.study import storage_url
from manyhead.storage.folder import RunFolder

log = logging.getLogger(__name__)
WORDS = {TrialState.COMPLETE: "complete", TrialState.PRUNED: "pruned", TrialState.FAIL: "failed"}


def describe(study: optuna.Study, number: int, total: int) -> str:
    trial = study.get_trials(deepcopy=False)[number]
    score = "" if trial.value is None else f" at {trial.value:.6g}"
    reason = f" ({trial.user_attrs['reason']})" if "reason" in trial.user_attrs else ""
    return f"Trial {number} of {total}: {WORDS.get(trial.state, 'running')}{score}{reason}"


def conclude(study: optuna.Study, search: SearchSettings, folder: Path) -> None:
    counts = Counter(trial.state for trial in study.trials)
    print(", ".join(f"{counts[state]} {word}" for state, word in WORDS.items()) + ".")
    if not counts[TrialState.COMPLETE]:
        raise ManyheadError(f"No trial completed. Each failed one has an error.txt in {folder}.")
    best = study.best_trial
    command = _write_winner(best, search, folder)
    _plot(study, folder)
    scores = ", ".join(f"{score:.6g}" for score in best.user_attrs["scores"])
    print(f"Best: trial {best.number}, {search.label} {best.value:.6g} (by seed: {scores})")
    print(*(f"  {override}" for override in best.user_attrs["overrides"]), sep="\n")
    url = "STORAGE_URL" if search.storage else shlex.quote(storage_url(search, folder))
    print(f"Plots are in {folder}. To browse the study: optuna-dashboard {url}")
    print("The winner's score is partly luck, so confirm it on other seeds.")
    print(f"Replay it with:\n{command}")


def _write_winner(best: FrozenTrial, search: SearchSettings, folder: Path) -> str:
    home = folder if search.storage is None else Path(best.user_attrs["sweep"])
    configs = [
        RunFolder(path).read_config() for path in (home / f"trial_{best.number}").glob("seed_*")
    ]
    if not configs:
        raise ManyheadError(f"The best trial, {best.number}, ran in {home}, which is not here.")
    config = min(configs, key=lambda each: each["seed"])
    if "run_id" in config["logger"]:  # a replay is a run of its own
        config["logger"] |= {"run_id": None, "group": None}
    comment = f"Trial {best.number}: {search.label} {best.value:.6g}."
    words = write_whole_config(config, folder / "best.yaml", comment)
    if ":" in config["env"]["id"]:
        words.append(f"env.id={config['env']['id']}")  # typed, so that it needs no listing
    if len(configs) > 1:
        words += ["-m", f"seed={','.join(map(str, sorted(each['seed'] for each in configs)))}"]
    return shlex.join(words)


def _plot(study: optuna.Study, folder: Path) -> None:
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot
    from optuna.visualization import matplotlib as plots

    evaluator = optuna.importance.PedAnovaImportanceEvaluator
    drawings = {
        "history.png": lambda: plots.plot_optimization_history(study),
        "importance.png": lambda: plots.plot_param_importances(study, evaluator()),
    }
    for name, draw in drawings.items():
        try:  # Optuna calls these plots experimental, and sets a global style
            with warnings.catch_warnings(action="ignore"), matplotlib.rc_context():
                figure: Any = draw().figure
                figure.set_size_inches(8, 5)
                with replacing(folder / name) as file:
                    figure.savefig(file, format="png", dpi=100, bbox_inches="tight")
        except ValueError as error:
            log.warning("There is no %s: %s", name, error)
        pyplot.close("all")
