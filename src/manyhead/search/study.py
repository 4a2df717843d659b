"""Opening a study, in the sweeper and in each job."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from sqlalchemy.engine import URL, make_url

from manyhead.errors import SettingError
from manyhead.search.settings import SearchSettings


def storage_url(search: SearchSettings, sweep_folder: Path) -> str:
    file = str(sweep_folder.resolve() / "study.db")
    return search.storage or URL.create("sqlite", database=file).render_as_string()


def open_study(search: SearchSettings, sweep_folder: Path, sampler: Any = None) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    median = optuna.pruners.MedianPruner(search.prune_after_trials, search.prune_after_evaluations)
    try:
        with _alone(url := storage_url(search, sweep_folder)):
            return optuna.create_study(
                storage=optuna.storages.get_storage(url),
                sampler=sampler,
                pruner=median if search.prune else optuna.pruners.NopPruner(),
                study_name=search.study,
                direction="maximize",
                load_if_exists=True,
            )
    except Exception as error:  # each database driver has errors of its own
        raise SettingError(f"search.storage cannot be opened: {error.__cause__ or error}") from None


def _alone(url: str) -> AbstractContextManager[Any]:
    """Two sweeps that create the tables of one SQLite file at once would collide."""
    parsed = make_url(url)
    file = Path(parsed.database or "")
    is_file = parsed.get_backend_name() == "sqlite" and file.name and file.parent.is_dir()
    return FileLock(file.with_name(f".{file.name}.lock")) if is_file else nullcontext()


def running_trial(study: optuna.Study, number: int) -> optuna.Trial:
    """Optuna offers no public way back from a trial's number to its handle."""
    return optuna.Trial(study, study.get_trials(deepcopy=False)[number]._trial_id)


def fail(study: optuna.Study, number: int, error: BaseException) -> None:
    if not study.get_trials(deepcopy=False)[number].state.is_finished():
        running_trial(study, number).set_user_attr("reason", f"{type(error).__name__}: {error}")
        study.tell(number, state=optuna.trial.TrialState.FAIL)
