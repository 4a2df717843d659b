"""`manyhead collect`."""

import shlex
import statistics
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from manyhead.cli.arguments import count, whole
from manyhead.errors import SettingError


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("manyhead collect", description="Record a Minari dataset.")
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="folders or checkpoints")
    parser.add_argument("--dataset", "--output", required=True, help="such as lab/mixed-v0")
    parser.add_argument(
        "--episodes", type=count, nargs="+", default=[100], help="for each run, or one for all"
    )
    parser.add_argument("--stochastic", action="store_true", help="explore as in training")
    parser.add_argument("--seed", type=whole, default=0)
    given = parser.parse_args(arguments)
    if len(given.episodes) == 1:
        given.episodes *= len(given.runs)
    if len(given.episodes) != len(given.runs):
        raise SettingError("--episodes takes one number, or one for each run.")

    import torch

    from manyhead.config.datasets import as_env_spec
    from manyhead.config.trust import allow_option
    from manyhead.datasets.minari_io import require_unused, write_dataset
    from manyhead.deploy.policy import load_with_env

    require_unused(given.dataset)
    loaded = [load_with_env(run) for run in given.runs]
    policies, returns = [trained for trained, _ in loaded], list[float]()
    torch.manual_seed(given.seed)
    with ExitStack() as stack:
        env = stack.enter_context(closing(loaded[0][1].for_evaluation(1)))
        for run, trained in zip(given.runs, policies, strict=True):
            if (
                trained.spec.observations + trained.spec.actions
                != env.spec.observations + env.spec.actions
            ):
                raise SettingError(
                    f"{run} has other spaces than the environment of {given.runs[0]}."
                )
        dataset = write_dataset(
            given.dataset,
            _episodes(given, policies, env, returns),
            observation_space=env.backend.observation_space,
            action_space=env.backend.action_space,
            algorithm_name=", ".join(trained.config["algo"]["name"] for trained in policies),
        )
    if spec := as_env_spec(policies[0].config):
        dataset.storage.update_metadata({"env_spec": spec.to_json()})
    print(
        f"Wrote {len(returns):,} episodes ({dataset.storage.total_steps:,} steps, mean return "
        f"{statistics.fmean(returns):.6g}) to {dataset.storage.data_path.parent}. Train on it with:"
    )
    allow = allow_option({"env": policies[0].config["env"]}) if spec else []
    print(shlex.join(["manyhead", "train", "algo=bc", f"dataset={given.dataset}", *allow]))


def _episodes(
    given: Namespace, policies: list[Any], env: Any, returns: list[float]
) -> Iterator[dict[str, Any]]:
    from manyhead.datasets.recording import record_episode
    from manyhead.streams import derive_seed

    for trained, episodes in zip(policies, given.episodes, strict=True):
        for _ in range(episodes):
            seed = derive_seed(given.seed, f"collected {len(returns)}")
            player = _player(trained, not given.stochastic)
            episode = record_episode(env, player, seed, trained.config["eval"]["max_steps"])
            returns.append(sum(episode["rewards"]))
            yield episode


def _player(trained: Any, deterministic: bool) -> Any:
    state = None

    def act(obs: Any, reward: float) -> dict[str, Any]:
        nonlocal state
        action, state = trained.predict(obs, state, None, deterministic, reward)
        return {field.name: field.pick(action) for field in trained.spec.actions}

    return act
