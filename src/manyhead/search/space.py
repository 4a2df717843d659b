"""Drawing one trial's overrides from a search space."""

from collections.abc import Callable, Sequence
from typing import Any

import optuna
from hydra.errors import HydraException
from hydra_plugins.hydra_optuna_sweeper._impl import create_params_from_overrides
from optuna.distributions import BaseDistribution

from manyhead.algos.on_policy.rollout import sequence_length
from manyhead.config import fits
from manyhead.config.catalog import PIECES, Config, flattened, option, options, owners
from manyhead.config.compose import key_of
from manyhead.errors import SettingError

FEWEST_ITERATIONS = 10  # in a run's budget
FEWEST_ROWS = 32  # in a minibatch


class Space:
    """`searched` are sweeps in Hydra's syntax. A key that `arguments` fix or sweep is theirs."""

    def __init__(self, searched: Config, arguments: Sequence[str]) -> None:
        given = {key_of(argument) for argument in arguments}
        lines = [f"{key}={sweep}" for key, sweep in flattened(searched).items() if key not in given]
        lines = [line for line in lines if not line.endswith("=None")] + list(arguments)
        self.distributions: dict[str, BaseDistribution] = {}
        for line in lines:
            try:
                self.distributions |= create_params_from_overrides([line])[0]
            except (ValueError, TypeError, AssertionError, HydraException) as error:
                cause = str(error).partition("\n")[0]
                raise SettingError(f"The sweep {line} cannot be searched: {cause}") from None
        swept = {key_of(key) for key in self.distributions}
        self.fixed = [line for line in lines if key_of(line) not in swept]

    def first_choices(self) -> list[str]:
        """A value for each swept group, and for what an environment may not do without."""
        return [
            f"{key}={each.to_external_repr(getattr(each, 'low', 0))}"
            for key, each in self.distributions.items()
            if options(key) or key_of(key).startswith(("env.kwargs", "env.id"))
        ]

    def draw(
        self, trial: optuna.Trial, compose: Callable[[list[str]], Config], actions: str
    ) -> list[str]:
        """Choices of piece come first; a key is then drawn only if it has an effect."""
        values = {key: self._suggest(trial, key) for key in self.distributions if options(key)}
        config = compose(self.fixed + _overrides(values))
        if "algo" not in values and "env" not in values:
            fits.fit_to_actions(config, actions, ())
        for key in sorted(self.distributions, key=lambda key: key == "algo.target_kl"):
            if key not in values and _applies(key, config) and _is_used(key, config, values):
                values[key] = self._suggest(trial, key)
        make_feasible(values, compose(self.fixed + _overrides(values)))
        return _overrides(values)

    def _suggest(self, trial: optuna.Trial, key: str) -> Any:
        return trial._suggest(key, self.distributions[key])  # as the Optuna sweeper itself does


def _overrides(values: Config) -> list[str]:
    return [f"{key}={value}" for key, value in values.items()]


def _applies(key: str, config: Config) -> bool:
    group, _, name = key.partition(".")
    piece = (config.get(group) or {}).get("name") if group in PIECES else None
    return piece not in options(group) or name not in owners(group) or name in option(group, piece)


def _is_used(key: str, config: Config, drawn: Config) -> bool:
    """PPO's `target_kl` steers only the adaptive schedule and the KL penalty."""
    if key != "algo.target_kl" or "kl_penalty" not in config["algo"]:
        return True
    settings = flattened(config) | drawn
    return settings["algo.schedule"] == "adaptive" or bool(settings["algo.kl_penalty"])


def make_feasible(values: Config, config: Config) -> None:
    """Bend the drawn sizes, never the fixed ones, until rollouts and minibatches make sense."""
    sizes = {
        "algo.steps_per_env": config["algo"]["steps_per_env"],
        "env.count": config["env"]["count"],
    }
    for key in (key for key in sizes if key in values):
        other = sizes["env.count" if key == "algo.steps_per_env" else "algo.steps_per_env"]
        least = 8 if key == "algo.steps_per_env" else 1
        while sizes[key] > least and sizes[key] * other * FEWEST_ITERATIONS > float(
            config["steps"]
        ):
            sizes[key] //= 2
        while "batch_count" in config["algo"] and sizes[key] * other < FEWEST_ROWS:
            sizes[key] *= 2
        values[key] = sizes[key]
    if "algo.batch_count" in values:
        steps, copies = sizes.values()
        length = sequence_length(steps, config["net"].get("sequence_length", 1))
        most = max(1, steps * copies // max(length, FEWEST_ROWS))
        values["algo.batch_count"] = min(values["algo.batch_count"], most)
