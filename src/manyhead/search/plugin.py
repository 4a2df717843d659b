"""The sweeper as Hydra finds it. Optuna and torch are imported only once a search starts."""

from typing import Any

from hydra.plugins.sweeper import Sweeper


class SearchSweeper(Sweeper):
    """Takes the settings of hydra-optuna-sweeper."""

    def __init__(self, sampler: Any, **settings: Any) -> None:
        from hydra.utils import instantiate

        from manyhead.search.sweeper import ResumableSweeper

        trusted = ("hydra_plugins.hydra_optuna_sweeper.*", "optuna.samplers.*")
        self.sweeper = ResumableSweeper(
            instantiate(sampler, _execution_whitelist_=trusted), **settings
        )

    def setup(self, **context: Any) -> None:
        self.sweeper.setup(**context)

    def sweep(self, arguments: list[str]) -> None:
        self.sweeper.sweep(arguments)
