"""Gymnasium spaces as flat lists of named fields. Plain data: it travels in checkpoints."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from reprlib import repr as brief
from typing import Any

import numpy as np
from gymnasium import spaces

from manyhead.errors import OLD_GYM, SettingError, did_you_mean

Arrays = dict[str, np.ndarray]
MASK = "action_mask"
ITEMS = "items"  # [items, features]: what there is to recommend
CLICK = "click"  # the place in the last slate that was clicked, or the slate's size for none
SMALLEST_IMAGE = 5
MOST_NUMBERS, MOST_OPTIONS = 2**24, 2**20  # in one leaf of a space


@dataclass(frozen=True)
class Field:
    """One leaf of a space."""

    name: str
    path: tuple[str | int, ...]  # the keys that lead to it in a Dict or Tuple space
    kind: str  # box, image or discrete
    shape: tuple[int, ...]
    dtype: str  # the environment's own
    low: tuple[float, ...]  # for each element, inclusive; an image has one pair for all
    high: tuple[float, ...]
    # For each key of `path`: its place in its Dict, or None in a Tuple.
    places: tuple[int | None, ...] = field(default=(), compare=False)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def options(self) -> tuple[int, ...]:
        """The number of values of each element of a discrete field."""
        return tuple(int(high - low) + 1 for low, high in zip(self.low, self.high, strict=True))

    @cached_property
    def storage(self) -> np.dtype:
        """The type in which observations are kept: images of bytes stay bytes."""
        if self.kind == "image" and self.dtype in ("uint8", "bool"):
            return np.dtype(np.uint8)
        return np.dtype(np.int64 if self.kind == "discrete" else np.float32)

    def pick(self, value: Any) -> Any:
        for key in self.path:
            value = value[key]
        return value


@dataclass(frozen=True)
class Spec:
    """What one copy of an environment shows and takes. Fields are in order of name."""

    observations: tuple[Field, ...]
    actions: tuple[Field, ...]
    privileged: tuple[str, ...] = ()  # keys that only a critic sees
    stacked_frames: int = 1  # images are this many frames, oldest first, along their first axis

    @classmethod
    def of(cls, observation_space: spaces.Space, action_space: spaces.Space, **rest: Any) -> "Spec":
        spec = cls(
            tuple(_fields(observation_space, "obs")), tuple(_fields(action_space, "action")), **rest
        )
        spec._check()
        return spec

    def to_plain(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Spec":
        fields: dict[str, Any] = {
            side: tuple(Field(**field) for field in plain[side])
            for side in ("observations", "actions")
        }
        return cls(**{**plain, **fields})

    @cached_property
    def masks(self) -> tuple[Field, ...]:
        return tuple(field for field in self.observations if field.path[:1] == (MASK,))

    @cached_property
    def critic_fields(self) -> tuple[Field, ...]:
        return tuple(field for field in self.observations if field not in self.masks)

    @cached_property
    def actor_fields(self) -> tuple[Field, ...]:
        hidden = [(key,) for key in self.privileged]
        return tuple(field for field in self.critic_fields if field.path[:1] not in hidden)

    @cached_property
    def continuous_size(self) -> int:
        return sum(field.size for field in self.actions if field.kind == "box")

    @cached_property
    def choices(self) -> tuple[int, ...]:
        """The number of options of each discrete element of an action."""
        discrete = (field for field in self.actions if field.kind == "discrete")
        return tuple(options for field in discrete for options in field.options)

    @property
    def action_kind(self) -> str:
        if self.continuous_size:
            return "mixed" if self.choices else "box"
        return "discrete" if len(self.choices) == 1 else "multi_discrete"

    def differences(self, now: "Spec") -> str:
        """Sentences on how the spaces of `now` differ from these."""
        found = []
        for kind in ("observations", "actions"):
            old, new = ({f.name: f for f in getattr(spec, kind)} for spec in (self, now))
            found += [f"The {kind} have lost '{name}'." for name in old if name not in new]
            found += [f"The {kind} have gained '{name}'." for name in new if name not in old]
            for name in (name for name in old if name in new):
                for part in ("shape", "kind", "dtype", "low", "high"):
                    if (was := getattr(old[name], part)) != (value := getattr(new[name], part)):
                        found.append(f"'{name}' had the {part} {brief(was)}, not {brief(value)}.")
                        break
        for key in ("privileged", "stacked_frames"):
            if (was := getattr(self, key)) != getattr(now, key):
                found.append(f"env.{key} was {was}, not {getattr(now, key)}.")
        return " ".join(found)

    def _check(self) -> None:
        for side in (self.observations, self.actions):
            for name in (name for name, n in Counter(f.name for f in side).items() if n > 1):
                raise SettingError(f"Two keys of a space are both written '{name}'. Rename one.")
        if not self.actions:
            raise SettingError("The action space is empty.")
        keys = {str(field.path[0]) for field in self.observations if field.path}
        for key in set(self.privileged) - keys:
            hint = did_you_mean(key, keys) if keys else "The observation is not a Dict."
            raise SettingError(f"env.privileged: the observation has no key '{key}'. {hint}")
        if not self.actor_fields:
            raise SettingError("The actor would see nothing: every key is privileged or a mask.")
        images = [field for field in self.observations if field.kind == "image"]
        if self.stacked_frames > 1 and {f.shape[0] for f in images} != {self.stacked_frames}:
            raise SettingError(
                f"env.stacked_frames={self.stacked_frames} needs images with that first axis."
            )
        size = sum(field.size for field in self.masks)
        if self.masks and size != sum(self.choices):
            raise SettingError(
                f"'{MASK}' has {size} entries, but the actions have {sum(self.choices)} options."
            )


def nest(fields: tuple[Field, ...], values: Mapping[str, Any]) -> Any:
    """Values by field name, in the structure of the space that the fields came from."""
    if not fields[0].path:
        return values[fields[0].name]

    def subtree(members: list[Field], depth: int) -> Any:
        if len(members[0].path) == depth:
            return values[members[0].name]
        places = {f.path[depth]: f.places[depth] if f.places else _guess(f, depth) for f in members}
        keys = sorted(places, key=lambda key: places[key] or 0)
        tree = {k: subtree([f for f in members if f.path[depth] == k], depth + 1) for k in keys}
        return tuple(tree.values()) if None in places.values() else tree

    return subtree(list(fields), 0)


def _guess(field: Field, depth: int) -> int | None:
    """For a field that was stored without its places."""
    return None if isinstance(field.path[depth], int) else 0


def without_keys(space: spaces.Space, ignored: Collection[str], strict: bool = True) -> Any:
    """A Dict without the keys `ignored`. Those of nested Dicts are written `outer/inner`."""
    if not ignored:
        return space
    parts = space.spaces if isinstance(space, spaces.Dict) else {}
    kept = {key: part for key, part in parts.items() if str(key) not in ignored}
    for key, part in kept.items():
        inner = [name.removeprefix(f"{key}/") for name in ignored if name.startswith(f"{key}/")]
        kept[key] = without_keys(part, inner, strict)
    known = list(map(str, parts))
    for name in ignored if strict else ():
        if name not in known and name.partition("/")[0] not in known:
            hint = did_you_mean(name, known) if known else "It is not a Dict."
            raise SettingError(f"env.ignored: the observation has no key '{name}'. {hint}")
    return spaces.Dict(list(kept.items())) if parts else space


def _plain_key(key: Any) -> Any:
    """Keys are stored in checkpoints, so those of NumPy and of enums become the plain value."""
    key = getattr(key, "value", key) if isinstance(key, int | str) else key
    key = key.item() if isinstance(key, np.generic) else key
    if isinstance(key, tuple):
        return tuple(map(_plain_key, key))
    if type(key) not in (str, int, bool, float):
        raise SettingError(f"The key {key!r} of a space must be text or a number.")
    return key


def _fields(
    space: Any, side: str, path: tuple[Any, ...] = (), places: tuple[int | None, ...] = ()
) -> Iterator[Field]:
    name = "/".join(map(str, path)) or side
    if isinstance(space, spaces.Dict | spaces.Tuple):
        if side == "action" and not len(space):
            raise SettingError(f"The action space '{name}' is empty. Leave it out.")
        parts: list[tuple[Any, int | None, Any]]
        if isinstance(space, spaces.Tuple):
            parts = [(index, None, part) for index, part in enumerate(space)]
        else:
            parts = [(_plain_key(key), place, space[key]) for place, key in enumerate(space)]
            parts.sort(key=lambda part: (type(part[0]).__name__, part[0]))
        for key, place, part in parts:
            yield from _fields(part, side, (*path, key), (*places, place))
        return
    low: Any
    high: Any
    if isinstance(space, spaces.Discrete):
        kind, low, high = "discrete", space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        kind, low, high = "discrete", space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        kind = "discrete" if side == "action" else "box"
        low, high = np.zeros(space.shape), np.ones(space.shape)
    elif isinstance(space, spaces.Box):
        kind, low, high = "box", space.low, space.high
        if side == "obs" and path[:1] != (MASK,) and _is_image(space):
            kind, low, high = "image", low.min(), high.max()
    else:
        raise _unsupported(space, name, side == "obs" and bool(path) and None not in places)
    options = np.sum(np.asarray(high, float) - low + 1) if kind == "discrete" else 0
    if math.prod(space.shape or ()) > MOST_NUMBERS or options > MOST_OPTIONS:
        raise SettingError(
            f"The space '{name}' is too large. The limits are {MOST_NUMBERS:,} numbers, and "
            f"{MOST_OPTIONS:,} options of discrete values. Split a large choice with MultiDiscrete."
        )
    low, high = (tuple(np.ravel(bound).astype(float).tolist()) for bound in (low, high))
    shape = tuple(map(int, space.shape or ()))
    yield Field(name, path, kind, shape, str(space.dtype), low, high, places)


def _unsupported(space: Any, name: str, can_be_ignored: bool) -> SettingError:
    if type(space).__module__.startswith("gym."):
        return SettingError(f"The space '{name}' is from the old package gym. {OLD_GYM}")
    if not isinstance(space, spaces.Space):
        return SettingError(f"The space '{name}' is {space!r:.60}. It must be a gymnasium.Space.")
    remedy = f" To leave it out, set env.ignored=[{name}]" if can_be_ignored else ""
    return SettingError(
        f"'{name}' is a {type(space).__name__} space, which has no fixed size. Supported: Box, "
        f"Discrete, MultiDiscrete, MultiBinary, and Dicts and Tuples of them.{remedy}"
    )


def _is_image(space: spaces.Box) -> bool:
    has_planes = len(space.shape) == 3 or (len(space.shape) == 2 and space.dtype == np.uint8)
    return has_planes and sorted(space.shape)[-2] >= SMALLEST_IMAGE
