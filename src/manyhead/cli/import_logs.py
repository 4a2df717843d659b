"""`manyhead import-logs`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from manyhead.cli.arguments import count
from manyhead.datasets.log_files import USUAL, read_logs
from manyhead.errors import SettingError
from manyhead.tables import CsvFile


def _parse(arguments: list[str]) -> Namespace:
    description = "Turn logs with one row for each step into a Minari dataset."
    parser = ArgumentParser("manyhead import-logs", description=description)
    parser.add_argument("file", help="HDF5, .npz, CSV or Parquet")
    parser.add_argument("--id", required=True, help="of the new dataset, such as lab/robot-v0")
    parser.add_argument("--env", metavar="ID", help="gives the spaces, and evaluates later runs")
    parser.add_argument("--ignored", nargs="+", default=[], metavar="KEY", help="of --env's Dict")
    for role, usual in USUAL.items():
        hint = f"names or patterns; by default: {usual}"
        parser.add_argument(f"--{role.replace('_', '-')}", nargs="+", metavar="COLUMN", help=hint)
    parser.add_argument("--episode-length", type=count, help="after which an episode timed out")
    space = parser.add_mutually_exclusive_group()
    space.add_argument("--action-bounds", type=float, nargs=2, metavar=("LOW", "HIGH"))
    space.add_argument("--choices", type=count, help="the number of discrete actions")
    parser.add_argument("--clip-actions", action="store_true", help="to the bounds")
    for name in ("separator", "decimal", "encoding"):
        parser.add_argument(f"--{name}", default=getattr(CsvFile, name), help="of a CSV file")
    given = parser.parse_args(arguments)
    if given.env and (given.action_bounds or given.choices) or given.ignored and not given.env:
        parser.error("--ignored needs --env, and --action-bounds and --choices take its place.")
    if given.action_bounds and not given.action_bounds[0] < given.action_bounds[1]:
        parser.error("--action-bounds: LOW must be below HIGH.")
    return given


def main(arguments: list[str]) -> None:
    given = _parse(arguments)

    from manyhead.config.build import build_env_maker
    from manyhead.config.compose import compose
    from manyhead.config.datasets import as_env_spec
    from manyhead.datasets.flat_logs import FlatLogs
    from manyhead.datasets.minari_io import require_unused, write_dataset
    from manyhead.datasets.reading import as_batches, within_bounds
    from manyhead.envs.spec import Spec

    require_unused(given.id)
    named = {role: ",".join(names).split(",") for role in USUAL if (names := vars(given)[role])}
    roles = read_logs(
        CsvFile(given.file, given.separator, given.decimal, given.encoding, "--"), named
    )
    recorded = None
    if given.env:
        config = compose(["algo=random"], env=given.env)
        config["env"]["ignored"] = given.ignored
        with closing(build_env_maker(config).for_evaluation(1)) as env:
            seen, acted = env.backend.observation_space, env.backend.action_space
        recorded = as_env_spec(config)
    limit = given.episode_length or (recorded.max_episode_steps if recorded else None)
    logs = FlatLogs(roles, limit, splits=bool(given.episode_length))
    if not given.env:
        seen, acted = logs.own_spaces(given.action_bounds, given.choices)
    episodes = list(logs.episodes(spec := Spec.of(seen, acted)))
    try:
        checked = (
            episodes if given.clip_actions else within_bounds(episodes, spec, "--clip-actions")
        )
        if not as_batches(checked, spec):
            raise SettingError("no step in it has a successor")
    except SettingError as error:
        raise SettingError(f"{given.file}: {error}.") from None
    dataset = write_dataset(
        given.id, _typed(episodes, spec), observation_space=seen, action_space=acted
    )
    if recorded:
        dataset.storage.update_metadata({"env_spec": recorded.to_json()})
    for role, columns in roles.items():
        print(f"{role}: {', '.join(columns)}")
    _summarize(episodes, logs.notes)
    allow = f" --allow {given.env.split(':')[0].split('.')[0]}" if ":" in (given.env or "") else ""
    print(f"Train on it with:\nmanyhead train algo=bc dataset={given.id}{allow}")


def _typed(episodes: list[dict[str, Any]], spec: Any) -> Iterator[dict[str, Any]]:
    """In the types of their spaces, and with actions within their bounds."""
    from manyhead.envs.spec import nest

    for episode in episodes:
        obs = {f.name: f.pick(episode["observations"]).astype(f.dtype) for f in spec.observations}
        actions = {
            f.name: np.clip(
                f.pick(episode["actions"]), np.reshape(f.low, f.shape), np.reshape(f.high, f.shape)
            ).astype(f.dtype)
            for f in spec.actions
        }
        yield episode | {
            "observations": nest(spec.observations, obs),
            "actions": nest(spec.actions, actions),
        }


def _summarize(episodes: list[dict[str, Any]], notes: list[str]) -> None:
    lengths = [len(episode["rewards"]) for episode in episodes]
    returns = [episode["rewards"].sum() for episode in episodes]
    terminals = sum(episode["terminations"][-1] for episode in episodes)
    print(
        f"Wrote {len(episodes):,} episodes and {sum(lengths):,} steps. {terminals:,} end in a "
        f"terminal, and {len(episodes) - terminals:,} in a time-out.",
        f"Lengths run from {min(lengths):,} to {max(lengths):,}. Returns run from "
        f"{min(returns):.6g} to {max(returns):.6g}, with a mean of {np.mean(returns):.6g}.",
        *notes,
        sep="\n",
    )
