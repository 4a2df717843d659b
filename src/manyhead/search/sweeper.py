"""hydra-optuna-sweeper's loop, changed to prune, to outlive failed trials, and to resume."""

import logging
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from hydra.errors import HydraException
from hydra_plugins.hydra_optuna_sweeper._impl import OptunaSweeperImpl
from omegaconf import OmegaConf
from optuna.trial import FrozenTrial, TrialState

from manyhead.config.catalog import Config
from manyhead.config.compose import explained, key_of, plain
from manyhead.errors import ManyheadError, SettingError
from manyhead.run.training import Run
from manyhead.search.defaults import kept_defaults, require_same_config
from manyhead.search.outcome import conclude, describe
from manyhead.search.settings import SearchSettings
from manyhead.search.space import Space
from manyhead.search.study import fail, open_study, running_trial
from manyhead.storage.folder import RunFolder
from manyhead.validation import checked

log = logging.getLogger(__name__)

MAY_CHANGE = (
    "search.trials",
    "search.prune",
    "search.max_seconds",
    "search.storage",
    "logger",
    "threads",
    "hydra",
)


class ResumableSweeper(OptunaSweeperImpl):
    def compose(self, overrides: list[str]) -> Config:
        assert self.hydra_context is not None and self.config is not None
        try:
            composed = self.hydra_context.config_loader.load_sweep_config(self.config, overrides)
        except HydraException as error:
            raise explained(error, overrides) from None
        return plain(OmegaConf.masked_copy(composed, [str(k) for k in composed if k != "hydra"]))

    def sweep(self, arguments: list[str]) -> None:
        assert self.config is not None
        self.folder = Path(self.sweep_dir).resolve()
        settings = plain(self.config.search) | {"storage": self.storage, "trials": self.n_trials}
        self.search = search = SearchSettings(**checked(SearchSettings, settings, "search."))
        self.space = Space(search.space | (plain(self.params) if self.params else {}), arguments)
        if not self.space.distributions:
            raise SettingError(
                "Nothing is left to search. Add a sweep: 'algo.gamma=interval(0.9,0.99)'"
            )
        if isinstance(self.sampler, partial):
            raise SettingError(
                "For a grid, leave out search= and list values: -m algo.gamma=0.9,0.99"
            )
        threads = self._try_fixed_settings()
        with RunFolder(self.folder).locked():
            self.study = open_study(search, self.folder, self.sampler)
            self._require_same_study()
            chosen = [*map(key_of, self.space.distributions), *MAY_CHANGE]
            require_same_config(self.study, self.folder, self.example, chosen)
            if self.study.trials:
                self._keep_defaults()
                self.study.sampler.reseed_rng()  # or a seeded sampler would repeat its points
            while numbers := self._next_batch(self._jobs(threads)):
                self._launch(numbers)
            conclude(self.study, search, self.folder)

    def _try_fixed_settings(self) -> int:
        """Build one run, so that a mistake is refused once and not in every trial."""
        config = self.compose(self.space.fixed + self.space.first_choices())
        del config["search"]
        with ExitStack() as stack:
            run = Run(
                config, RunFolder(self.folder), list(map(key_of, self.space.fixed)), (), stack
            )
        if run.settings.stop.minutes:
            raise SettingError(
                "stop.minutes would leave trials unfinished. Use search.max_seconds."
            )
        self.actions, self.example = run.algorithm.spec.action_kind, config
        return int(config["threads"])

    def _require_same_study(self) -> None:
        now = [line for line in self.space.fixed if not key_of(line).startswith(MAY_CHANGE)]
        now = sorted(now + [f"{key}~{each}" for key, each in self.space.distributions.items()])
        if changed := set(now) ^ set(self.study.user_attrs.get("settings", now)):
            raise SettingError(
                f"The study was begun with other settings ({', '.join(sorted(changed))}), so its "
                "scores would not compare. Choose another hydra.sweep.dir or search.study."
            )
        self.study.set_user_attr("settings", now)

    def _keep_defaults(self) -> None:
        chosen = [*map(key_of, self.space.fixed), *self.space.distributions]
        if kept := kept_defaults(self.folder, self.example, chosen):
            log.info("The study keeps the defaults that it began with: %s", " ".join(kept))
            self.space.fixed += kept

    def _jobs(self, threads: int) -> int:
        """How many trials start together: under joblib, as many as the cores hold."""
        assert self.config is not None
        launcher = self.config.hydra.launcher
        if "joblib" not in launcher._target_:
            return self.n_jobs or 1
        most = max(1, joblib.cpu_count() // threads)
        return min(most, self.n_jobs or (launcher.n_jobs if launcher.n_jobs > 0 else most))

    def _next_batch(self, size: int) -> list[int]:
        """Trials that a killed sweep left in this folder, then new ones."""
        trials = self.study.get_trials(deepcopy=False)
        left = [t.number for t in trials if t.state == TrialState.RUNNING and self._is_ours(t)]
        begun = sum(trial.state != TrialState.WAITING for trial in trials)
        new = min(size - len(left), self.search.trials - begun)
        return left[:size] + [self._ask() for _ in range(new)]

    def _is_ours(self, trial: FrozenTrial) -> bool:
        """A shared storage may hold other sweeps' trials; one in our own folder cannot."""
        return not self.search.storage or trial.user_attrs.get("sweep") == str(self.folder)

    def _ask(self) -> int:
        trial = self.study.ask()
        if self.search.storage:
            trial.set_user_attr("sweep", str(self.folder))
        return trial.number

    def _overrides(self, number: int) -> list[str]:
        trial: Any = running_trial(self.study, number)
        if "overrides" not in trial.user_attrs:
            drawn = self.space.draw(trial, self.compose, self.actions)
            if self.custom_search_space_extender:
                assert self.config is not None
                known = set(trial.params)
                self.custom_search_space_extender(self.config, trial)
                drawn += [
                    f"{key}={value}" for key, value in trial.params.items() if key not in known
                ]
            trial.set_user_attr("overrides", drawn)
        return [*self.space.fixed, *trial.user_attrs["overrides"], f"search.trial={number}"]

    def _launch(self, numbers: list[int]) -> None:
        jobs = {}
        for number in numbers:
            try:
                jobs[number] = self._overrides(number)
            except ManyheadError as error:
                fail(self.study, number, error)
        if jobs:
            self._run(jobs)
        for number in numbers:
            print(describe(self.study, number, self.search.trials), flush=True)

    def _run(self, jobs: dict[int, list[str]]) -> None:
        assert self.launcher is not None
        try:
            for returned in self.launcher.launch(list(jobs.values()), min(jobs)):
                _ = returned.return_value  # raises what a job could not record itself
        except Exception as error:  # such as a worker that the system killed
            for number, overrides in jobs.items():
                if len(jobs) == 1:
                    fail(self.study, number, error)
                elif not self.study.get_trials(deepcopy=False)[number].state.is_finished():
                    self._run({number: overrides})  # alone, to find out which one is at fault
