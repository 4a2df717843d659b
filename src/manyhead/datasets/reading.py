"""Logged episodes as batches [T, 1, ...], once they are known to be sound."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import torch

from manyhead.batch import Batch
from manyhead.datasets.minari_io import open_dataset, refetch
from manyhead.envs.actions import ActionCodec
from manyhead.envs.backends.backend import read_field
from manyhead.envs.spec import MASK, Field, Spec, without_keys
from manyhead.errors import EnvError, SettingError, StorageError

SLACK = 0.01  # of an action's range: how far outside it a logged value may lie, for rounding


def read_dataset(
    dataset_id: str, spec: Spec, ignored: Collection[str] = (), clip_actions: bool = True
) -> list[Batch]:
    dataset = open_dataset(dataset_id)
    try:
        seen = without_keys(dataset.observation_space, ignored, strict=False)
        _require_same_spaces(Spec.of(seen, dataset.action_space), spec)
        if not dataset.total_steps:
            raise SettingError("it is empty")
        episodes = (vars(episode) for episode in dataset.iterate_episodes())
        return as_batches(episodes if clip_actions else within_bounds(episodes, spec), spec)
    except SettingError as error:
        raise SettingError(f"dataset={dataset_id}: {error}.") from None
    except (OSError, KeyError) as error:
        raise StorageError(
            f"dataset={dataset_id} is damaged: {error}. {refetch(dataset_id)}"
        ) from None


def _require_same_spaces(logged: Spec, spec: Spec) -> None:
    def described(field: Field) -> str:
        values = f" with {list(field.options)} values" if field.kind == "discrete" else ""
        start = f" from {min(field.low):g}" if values else ""
        return f"{field.kind} {list(field.shape)}{values}{start}"

    for side in ("observations", "actions"):
        theirs, ours = ({f.name: described(f) for f in getattr(s, side)} for s in (logged, spec))
        for name in sorted(theirs.keys() | ours.keys()):
            if theirs.get(name) != ours.get(name):
                raise SettingError(
                    f"in every episode, '{name}' of the {side} is {theirs.get(name, 'missing')}, "
                    f"but in the environment it is {ours.get(name, 'missing')}"
                )


def within_bounds(
    episodes: Iterable[dict[str, Any]], spec: Spec, option: str = "clip_actions=true"
) -> Iterator[dict[str, Any]]:
    """Passes the episodes on, and then refuses them if their actions are in other units."""
    boxes = [field for field in spec.actions if field.kind == "box"]
    extremes: dict[Field, list[np.ndarray]] = {field: [] for field in boxes}
    for episode in episodes:
        yield episode
        for field in boxes if len(episode["rewards"]) else ():
            rows = np.reshape(field.pick(episode["actions"]), (-1, field.size))
            extremes[field] += [rows.min(0), rows.max(0)]
    for field in (field for field in boxes if extremes[field]):
        least, most = np.min(extremes[field], 0), np.max(extremes[field], 0)
        low, high = np.array(field.low), np.array(field.high)
        slack = SLACK * np.nan_to_num(high - low, posinf=1)
        for i in np.flatnonzero((least < low - slack) | (most > high + slack)):
            raise SettingError(
                f"its '{field.name}' [{i}] runs from {least[i]:g} to {most[i]:g}, but the space "
                f"allows {low[i]:g} to {high[i]:g}. Check its units. If the environment clipped "
                f"these actions when they were taken, add {option}"
            )


def as_batches(episodes: Iterable[dict[str, Any]], spec: Spec) -> list[Batch]:
    """Episodes have Minari's fields: T + 1 `observations`, and T of all else."""
    codec, batches = ActionCodec(spec), []
    for number, episode in enumerate(episodes):
        try:
            if len(episode["rewards"]):
                batches.append(_batch(episode, spec, codec))
        except EnvError as error:
            raise SettingError(f"episode {episode.get('id', number)}: {error}") from None
    return batches


def _batch(episode: dict[str, Any], spec: Spec, codec: ActionCodec) -> Batch:
    steps = len(episode["rewards"])
    obs = {
        field.name: torch.from_numpy(
            _checked(field, episode, "observations", steps + 1).astype(field.storage)
        )
        for field in spec.observations
    }
    action = codec.encode(
        {f.name: torch.tensor(_checked(f, episode, "actions", steps)) for f in spec.actions}
    )
    reward = np.asarray(episode["rewards"], float).reshape(steps)
    _require(np.abs(reward) <= np.finfo(np.float32).max, reward, "rewards")
    if spec.masks:
        mask = np.hstack([obs[field.name][:-1].reshape(steps, -1) for field in spec.masks])
        taken = action[:, spec.continuous_size :].long().numpy()
        is_legal = np.take_along_axis(mask, taken + np.cumsum((0, *spec.choices[:-1])), 1) != 0
        _require(is_legal, taken, f"actions, which '{MASK}' forbids,")
    terminated = torch.tensor(np.asarray(episode["terminations"], bool).reshape(steps))
    time = torch.arange(steps)
    return Batch(
        obs={name: rows[:-1] for name, rows in obs.items()},
        next_obs={name: rows[1:] for name, rows in obs.items()},
        action=action,
        reward=torch.tensor(reward).float(),
        terminated=terminated,
        truncated=(time == steps - 1) & ~terminated,  # a time-out, or the log just stops
        first=time == 0,
        valid=time >= 0,
        extras={},
    ).map(lambda rows: rows.unsqueeze(1))


def _checked(field: Field, episode: dict[str, Any], side: str, count: int) -> np.ndarray:
    what = f"{side} '{field.name}'" if field.path else side
    try:
        values = read_field(field, episode[side], (count,))
    except EnvError as error:
        raise EnvError(str(error).replace(f"observation '{field.name}'", what)) from None
    rows = values.reshape(count, -1)
    if field.kind == "discrete":
        _require((rows >= field.low) & (rows <= field.high), rows, f"{what}, outside their space,")
    elif values.dtype.kind == "f":
        _require(np.abs(rows) <= np.finfo(np.float32).max, rows, what)
    return values


def _require(good: np.ndarray, values: np.ndarray, what: str) -> None:
    if not good.all():
        where = tuple(np.argwhere(~good)[0])
        value = "NaN" if np.isnan(values[where]) else values[where]
        raise EnvError(f"its {what} hold {value} at step {where[0]}")
