"""Cutting flat logs into episodes, and checking their ends."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from manyhead.datasets.log_files import Columns
from manyhead.envs.spec import Field, Spec, nest
from manyhead.errors import SettingError


class FlatLogs:
    """`notes` says what was concluded from the data. `limit` is the most steps in an episode."""

    def __init__(self, roles: dict[str, Columns], limit: int | None, splits: bool) -> None:
        self.roles, self.notes = roles, list[str]()
        lengths = {n: len(np.atleast_1d(c)) for each in roles.values() for n, c in each.items()}
        if len(set(lengths.values())) > 1 or not (rows := max(lengths.values())):
            raise SettingError(
                f"Every column must have one row for each step. They have: {lengths}"
            )
        for role, name, column in (
            (r, *pair) for r, each in roles.items() for pair in each.items()
        ):
            if role != "episodes" and column.dtype.kind not in "biuf":
                raise SettingError(f"'{name}' holds other things than numbers.")
            if column.dtype.kind == "f" and not (good := np.isfinite(column)).all():
                raise SettingError(
                    f"'{name}' is NaN or infinite at step {np.argwhere(~good)[0, 0]}."
                )
        self.rows = rows
        self.rewards = self._one_number("rewards")
        self.timeouts = self._flags("timeouts")
        self.terminals = self._flags("terminals" if "terminals" in roles else "dones")
        if "terminals" not in roles:
            self.terminals &= ~self.timeouts  # a `done` stands for both
        self.ends = self.terminals | self.timeouts | self._flags("dones")
        self._find_ends()
        self._apply_limit(limit, splits)

    def _one_number(self, role: str) -> np.ndarray:
        ((name, column),) = self.roles[role].items()
        if column.size != self.rows:
            raise SettingError(
                f"'{name}' has shape {column.shape}, and must have one value a step."
            )
        return column.reshape(self.rows)

    def _flags(self, role: str) -> np.ndarray:
        values = self._one_number(role) if role in self.roles else np.zeros(self.rows)
        for step in np.flatnonzero(~np.isin(values, (0, 1))):
            raise SettingError(f"The {role} must be 0 or 1, but step {step} has {values[step]}.")
        return values.astype(bool)

    def matrix(self, role: str) -> np.ndarray:
        return np.hstack([column.reshape(self.rows, -1) for column in self.roles[role].values()])

    def _find_ends(self) -> None:
        if "episodes" in self.roles:
            ids = self._one_number("episodes").astype(str)
            changes = ids[1:] != ids[:-1]
            if changes.sum() >= len(np.unique(ids)):
                raise SettingError("The rows of an episode must be together. Sort them by episode.")
            for step in np.flatnonzero(self.ends[:-1] & ~changes):
                raise SettingError(
                    f"Step {step} ends an episode, but episode {ids[step]} goes on after it. The "
                    "rows must be in order of time."
                )
            self.ends[:-1] |= changes
        if "next_observations" in self.roles:
            now, later = self.matrix("observations"), self.matrix("next_observations")
            if now.shape != later.shape:
                raise SettingError("The next observations differ in shape from the observations.")
            jumps = ~np.isclose(later[:-1], now[1:], 1e-4, 1e-6).all(1) & ~self.ends[:-1]
            if 2 * jumps.sum() > self.rows:
                raise SettingError("Most rows do not follow the row above. They must be in order.")
            self.ends[:-1] |= jumps
            self._note(jumps.sum(), "episode(s) end with no flag, and are taken as cut short")

    def _apply_limit(self, limit: int | None, splits: bool) -> None:
        has_ends = self.roles.keys() & {"terminals", "timeouts", "dones", "episodes"}
        if not (has_ends or self.ends.any() or splits):
            raise SettingError(
                "Nothing marks the ends of episodes. Name a column with --terminals, --timeouts or "
                "--episodes, or give --episode-length."
            )
        self.ends[-1] = True
        for start, stop in self.spans() if limit else ():
            assert limit is not None
            if stop - start > limit and not splits:
                raise SettingError(
                    f"The episode from step {start} has {stop - start:,} steps, but the limit is "
                    f"{limit:,}. Name the column of --timeouts, or give --episode-length."
                )
            self.ends[start + limit - 1 : stop : limit] = True
        if limit and "timeouts" not in self.roles:
            full = [b - 1 for a, b in self.spans() if b - a == limit and self.terminals[b - 1]]
            self.terminals[full] = False
            self._note(len(full), f"terminal(s) at step {limit:,} are taken as time-outs")
        elif "timeouts" not in self.roles and self.terminals.any():
            self.notes.append(
                "No time-outs are marked, so every flagged end is taken as a terminal."
            )
        if "next_observations" not in self.roles:
            lost = (self.ends & ~self.terminals).sum()
            self._note(lost, "last step(s) before a time-out have no successor, and are left out")

    def _note(self, count: int, what: str) -> None:
        self.notes += [f"{count:,} {what}."] * bool(count)

    def spans(self) -> list[tuple[int, int]]:
        stops = (np.flatnonzero(self.ends) + 1).tolist()
        return list(zip([0, *stops], stops, strict=False))

    def own_spaces(
        self, bounds: tuple[float, float] | None, choices: int | None
    ) -> tuple[spaces.Space, spaces.Space]:
        """Spaces for logs that have no environment."""

        def box(values: np.ndarray) -> spaces.Box:
            if values.dtype == np.uint8:
                return spaces.Box(0, 255, values.shape[1:], np.uint8)
            return spaces.Box(-np.inf, np.inf, values.shape[1:] or (1,))

        columns, actions = self.roles["observations"], self.matrix("actions")
        seen: spaces.Space = box(self.matrix("observations"))
        if by_key := self._by_key("observations"):
            seen = spaces.Dict({key: box(values) for key, values in by_key.items()})
        elif len(columns) == 1:
            seen = box(*columns.values())
        if bounds:
            return seen, spaces.Box(*bounds, actions.shape[1:])
        is_index = (
            actions.shape[1] == 1 and (actions == actions.round()).all() and actions.min() == 0
        )
        # Whole numbers with wide gaps between them are amounts, and not choices.
        if choices or is_index and 2 * len(np.unique(actions)) > actions.max():
            count = choices or int(actions.max()) + 1
            is_from_0 = actions.min() >= 0 and actions.max() < count
            # Another start is certain only if both the first and the last choice occur.
            start = int(actions.min()) if not is_from_0 and np.ptp(actions) == count - 1 else 0
            acted: spaces.Space = spaces.Discrete(count, start=start)
        else:
            acted = spaces.Box(actions.min(0).astype(np.float32), actions.max(0).astype(np.float32))
        self.notes += [
            f"The action space, {acted}, is from the data. See --choices and --action-bounds."
        ] * (not choices)
        return seen, acted

    def _by_key(self, role: str) -> Columns:
        """Of columns that are all written GROUP/KEY. Those such as pos_0 and pos_1 are joined."""
        groups, parts = {name.partition("/")[0] for name in self.roles[role]}, dict[str, Any]()
        for name, column in self.roles[role].items():
            if len(groups) > 1 or not (found := re.fullmatch(r"\w+/(.+?)(_\d+)?", name)):
                return {}
            is_part = found[2] and column.ndim == 1
            parts.setdefault(found[1] if is_part else name.partition("/")[2], []).append(column)
        return {
            key: each[0] if len(each) == 1 else np.stack(each, 1) for key, each in parts.items()
        }

    def _values(self, role: str, fields: tuple[Field, ...]) -> dict[str, np.ndarray]:
        by_key = self._by_key(role) or self.roles[role]
        values = {}
        for field in fields:
            if field.path and field.name not in by_key:
                raise SettingError(
                    f"The {role} lack '{field.name}'. They have: {', '.join(by_key)}."
                )
            column = by_key[field.name] if field.path else self.matrix(role)
            if column.size != self.rows * field.size:
                raise SettingError(
                    f"The {role} have {column.size // self.rows} number(s) a step, but "
                    f"'{field.name}' of the environment has {field.size}."
                )
            own = column if field.path else next(iter(self.roles[role].values()))
            if len(sides := [n for n in own.shape[1:] if n > 1]) > 1 and sides != [
                n for n in field.shape if n > 1
            ]:
                raise SettingError(
                    f"The {role} have shape {own.shape[1:]}, but '{field.name}' of the environment "
                    f"has {field.shape}."
                )
            values[field.name] = column.reshape(self.rows, *field.shape)
        return values

    def episodes(self, spec: Spec) -> Iterator[dict[str, Any]]:
        """With the fields of Minari's EpisodeBuffer, in the types that the file has."""
        obs, actions = (
            self._values("observations", spec.observations),
            self._values("actions", spec.actions),
        )
        has_next = "next_observations" in self.roles
        last = self._values("next_observations", spec.observations) if has_next else obs
        for start, end in self.spans():
            is_terminal = bool(self.terminals[end - 1])
            # After a terminal, the last observation is never read, so it may be a repeat.
            if (stop := end if has_next or is_terminal else end - 1) == start:
                continue
            seen = {
                k: np.concatenate([v[start:stop], last[k][end - 1 : end]]) for k, v in obs.items()
            }
            is_last = np.arange(start, stop) == stop - 1
            yield {
                "observations": nest(spec.observations, seen),
                "actions": nest(spec.actions, {k: v[start:stop] for k, v in actions.items()}),
                "rewards": self.rewards[start:stop].astype(float),
                "terminations": is_last & is_terminal,
                "truncations": is_last & (not is_terminal),
            }
