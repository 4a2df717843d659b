"""Trying an environment for a few seconds, for `manyhead check`."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from manyhead.config.catalog import fits
from manyhead.envs.actions import has_bounds
from manyhead.envs.agents import is_team
from manyhead.envs.backends.backend import NotRestorable
from manyhead.envs.backends.contract import another_copy
from manyhead.envs.env import Env, Episode
from manyhead.envs.games.chess import Chess
from manyhead.envs.games.game import Game
from manyhead.envs.make import EnvMaker
from manyhead.envs.spec import CLICK, ITEMS, Field, Spec
from manyhead.ops.distributions import FORBIDDEN, sample_choices

MOST_STEPS, MOST_REPEATED = 20_000, 500
MOST_BOUNDS = 8  # that are printed for one space


@dataclass
class Findings:
    facts: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Walk:
    """Uniform play from a seed. `trace` has all that came back."""

    def __init__(self, env: Env, seed: int) -> None:
        self.env, self.trace, self.episodes = env, list[Any](), list[Episode]()
        self.ranges: dict[str, list[np.ndarray]] = {}
        self.seconds, self.steps = 0.0, 0
        env.reset(seed)
        self.trace.append(_digest(env.obs))

    def step(self) -> None:
        env, spec = self.env, self.env.spec
        torch.manual_seed(self.steps)
        action = 2 * torch.rand(env.count, spec.continuous_size) - 1
        if spec.choices:
            masks = [env.obs[mask.name].reshape(env.count, -1) for mask in spec.masks]
            allowed = np.hstack(masks or [np.ones((env.count, sum(spec.choices)))]) != 0
            logits = torch.where(torch.from_numpy(allowed), 0.0, FORBIDDEN)
            action = torch.cat([action, sample_choices(logits, spec.choices)], -1)
        began = time.perf_counter()
        outcome, ended = env.step(action)
        self.seconds, self.steps = self.seconds + time.perf_counter() - began, self.steps + 1
        self.episodes += ended
        seen = outcome.next_obs | {"": outcome.reward}
        self.trace.append(_digest(seen))
        for name, values in seen.items() if outcome.valid.any() else ():
            rows = [*values[outcome.valid], *self.ranges.get(name, [])]
            self.ranges[name] = [np.min(rows, 0), np.max(rows, 0)]


def _digest(arrays: dict[str, np.ndarray]) -> int:
    return hash(tuple(array.tobytes() for array in arrays.values()))


def probe(maker: EnvMaker, seconds: float) -> Findings:
    found = Findings()
    with closing(maker.for_training()) as env:
        walk, deadline = Walk(env, 0), time.monotonic() + seconds
        while walk.steps < 2 or time.monotonic() < deadline and walk.steps < MOST_STEPS:
            walk.step()
        _describe(walk, found)
        found.facts["Algorithms that fit"] = ", ".join(fitting(env))
        _try_repeating(maker, walk, found)
    return found


def _try_repeating(maker: EnvMaker, first: Walk, found: Findings) -> None:
    env, steps = first.env, min(first.steps // 2, MOST_REPEATED)
    walk = Walk(env, 0)
    for _ in range(steps):
        walk.step()
    repeats = walk.trace == first.trace[: steps + 1]
    found.facts["A seed repeats it"] = "yes" if repeats else "no"
    if not repeats:
        found.problems.append(
            "The same seed and actions gave other results. Call super().reset(seed=seed), draw all "
            "random numbers from self.np_random, and let no state outlive a reset."
        )
    saved = deepcopy(env.state_dict())
    for _ in range(steps):
        walk.step()
    env.close()
    with another_copy():
        other = maker.for_training()
    with closing(other):
        resumed, cause = Walk(other, 1), None
        try:
            if differing := other.restore_exactly(saved):
                cause = f"{differing} outlives a reset"
            resumed.steps = steps
            for _ in range(steps):
                resumed.step()
            if resumed.trace[1:] != walk.trace[steps + 1 :]:
                cause = cause or "it went on differently"
        except NotRestorable as error:
            cause = str(error)
    found.facts["It resumes exactly"] = "no" if cause else "yes"
    if cause:
        found.problems.append(
            f"A resumed run may differ from an unbroken one: {cause}. Give the environment the "
            "methods state_dict() and load_state_dict(state)."
        )


def _describe(walk: Walk, found: Findings) -> None:
    env, spec, episodes, facts = walk.env, walk.env.spec, walk.episodes, found.facts
    for each in spec.observations:
        low, high = walk.ranges[each.name]
        facts[f"Observation '{each.name}'"] = (
            f"{_space(each)}; seen {low.min():.4g} to {high.max():.4g}"
        )
        with np.errstate(over="ignore"):
            least, most = np.array([each.low, each.high], np.float32)
        if (low.ravel() < least).any() or (high.ravel() > most).any():
            found.problems.append(f"Observation '{each.name}' left its bounds. Widen its space.")
    facts |= {f"Action '{each.name}'": _space(each) for each in spec.actions}
    low, high = walk.ranges[""]
    facts["Reward of a step"] = f"{low:.4g} to {high:.4g}"
    steps = walk.steps * env.count
    facts["Speed"] = (
        f"{steps / walk.seconds:,.0f} steps/s over {steps:,} steps, with {env.count} at once"
    )
    if episodes:
        lengths, returns = [e.length for e in episodes], [e.total_reward for e in episodes]
        facts["Episodes of random play"] = (
            f"{len(episodes):,}, of {min(lengths):,} to {max(lengths):,} steps, with a mean return "
            f"of {np.mean(returns):.4g}"
        )
        keys = dict.fromkeys(key for episode in episodes for key in episode.sums | episode.info)
        facts["Numbers in info"] = ", ".join(keys) or "none"
    else:
        found.problems.append(
            f"No episode ended in {walk.steps:,} steps, and evaluation waits for the end. If there "
            "is none, add a limit: env.wrappers=[{_target_:gymnasium.wrappers.TimeLimit,"
            "max_episode_steps:1000}]"
        )
    if low == high and len({episode.length for episode in episodes}) < 2:
        found.problems.append(
            "The reward never varied under random play. If it is sparse, shape it, or use "
            "bonus=rnd or buffer.demonstrations."
        )
    if not has_bounds(spec):
        found.problems.append("SAC and TD3 need bounded actions. Set env.action_bounds=[LOW,HIGH].")


def _space(each: Field) -> str:
    low, high = _bound(each.low), _bound(each.high)
    return f"{each.kind} {list(each.shape)}, {each.dtype}, from {low} to {high}"


def _bound(values: Sequence[float]) -> str:
    """One number if all elements share it, and otherwise those of the first few."""
    if len(set(values)) == 1:
        return f"{values[0]:g}"
    shown = [f"{value:g}" for value in values[:MOST_BOUNDS]]
    return f"[{', '.join(shown)}{', ...' * (len(values) > MOST_BOUNDS)}]"


def fitting(env: Env) -> Iterator[str]:
    """By conf/fits.yaml. Those that learn from logs also need a dataset."""
    spec, table = env.spec, fits()
    single = getattr(env.backend, "envs", [None])[0]
    offers = {
        "items to recommend": {ITEMS, CLICK} <= {each.name for each in spec.observations},
        "a team": is_team(spec),
        "tasks": env.backend.offered("sample_task") is not None,
        "chess": isinstance(single, Chess),
        "a game for two": isinstance(single, Game),
    }
    for name, entry in table["algo"].items():
        is_readable = not _kinds(spec).intersection(table["unreadable"].get(name, ()))
        needs_bounds = entry["buffer"] or name in table["needs_bounds"]
        if (
            spec.action_kind in entry["actions"]
            and offers.get(table["needs"].get(name), name not in table["needs"])
            and is_readable
            and (has_bounds(spec) or not needs_bounds)
            and not (spec.privileged and entry["actor"] == ["greedy"])
        ):
            yield name


def _kinds(spec: Spec) -> set[str]:
    return {each.kind for each in spec.critic_fields} | ({"masked"} if spec.masks else set())
