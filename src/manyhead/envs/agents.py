"""Where each agent of a team lies in the team's observation and action.

The observation is `{agent: its own, "action_mask": {agent: mask}, "_team": what no agent sees}`,
and the action is `{agent: its own}`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from manyhead.envs.spec import MASK, Field, Spec, nest
from manyhead.errors import SettingError

TEAM = "_team"
STATUS, REWARDS, STATE = (f"{TEAM}/{key}" for key in ("status", "rewards", "state"))
GONE, CUT_SHORT, ACTING = range(3)  # an agent's status; one that was cut short has a future


class Agent(NamedTuple):
    name: str
    spec: Spec  # of its own fields, under the names that they have in the team's


def is_team(spec: Spec) -> bool:
    return any(field.name == STATUS for field in spec.observations)


def agents_of(spec: Spec) -> list[Agent]:
    """In the order of their columns in actions, masks, statuses and rewards."""
    if not is_team(spec):
        raise SettingError("This is for several agents: env=pettingzoo, or a preset like spread.")

    def own(fields: tuple[Field, ...], name: str) -> tuple[Field, ...]:
        return tuple(field for field in fields if field.path[0] == name)

    names = dict.fromkeys(str(field.path[0]) for field in spec.actions)
    return [Agent(n, Spec(own(spec.actor_fields, n), own(spec.actions, n))) for n in names]


def blank(fields: tuple[Field, ...]) -> Any:
    """What stands in for an absent agent's observation: the values in its space nearest to 0."""
    values = {
        field.name: np.broadcast_to(np.clip(0, field.low, field.high), field.size)
        .reshape(field.shape)
        .astype(field.dtype)
        for field in fields
    }
    return nest(fields, values)


def own_mask(observation: Any) -> Any:
    return observation.get(MASK) if isinstance(observation, Mapping) else None


def completed(spec: Spec, observations: Mapping[Any, Any]) -> dict[str, Any]:
    """The team's observation, from PettingZoo's of the agents that are present."""
    given, agents = {str(key): value for key, value in observations.items()}, agents_of(spec)
    if not any(agent.name in given for agent in agents):
        raise SettingError(f"The observation has none of {', '.join(a.name for a in agents)}.")
    whole: dict[str, Any] = blank(sum((agent.spec.observations for agent in agents), ())) | given
    masks = {name: own_mask(value) for name, value in given.items()}
    masks |= {str(key): mask for key, mask in given.get(MASK, {}).items()}
    masks = {name: mask for name, mask in masks.items() if mask is not None}
    if not spec.masks:
        if not all(map(np.all, masks.values())):
            raise SettingError("This team was trained without masks, so it cannot obey one.")
        return whole
    if not masks:
        raise SettingError(f"The observation lacks masks. Add '{MASK}': {{agent: its mask}}.")
    return whole | {MASK: {field.path[1]: np.ones(field.shape) for field in spec.masks} | masks}
