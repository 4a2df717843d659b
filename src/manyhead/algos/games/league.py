"""League training, as in AlphaStar (Vinyals et al. 2019, Methods: multi-agent learning)."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from manyhead.algos.algorithm import Exhibit, algorithm
from manyhead.algos.games.league_agent import LeagueAgent
from manyhead.algos.games.roster import Roster, ratings
from manyhead.algos.task import Workload
from manyhead.batch import Tensors
from manyhead.collect.group import Work
from manyhead.collect.matches import Match, Player, fresh_generator, play
from manyhead.envs.env import Episode
from manyhead.envs.games.solo import rules_of
from manyhead.errors import SettingError
from manyhead.ranges import Count, Fraction, NonNegative, Whole
from manyhead.streams import derive_seed

MAIN, MAIN_EXPLOITER, LEAGUE_EXPLOITER = "main", "main_exploiter", "league_exploiter"
OPPONENTS = 4  # drawn for each iteration
ESTIMATE_RATE = 0.2  # how far one iteration's games move an estimated win rate
STRUGGLING = 0.2  # the win rate below which a main exploiter turns to the main's past selves
LEAGUE_EXPLOITER_RESETS = 0.25

Opponent = tuple[bool, int]  # whether it is frozen, and its index among snapshots or members


@algorithm
class League(LeagueAgent):
    """The members take turns, an iteration each. The league itself is the first main agent."""

    main_agents: Count
    main_exploiters: Whole
    league_exploiters: Whole
    self_play_share: Fraction  # of a main agent's games
    pfsp_power: NonNegative  # a snapshot is met in proportion to (1 - win rate) ** this
    generations: Count  # snapshots of a main agent in a run; an exploiter makes up to twice as many
    win_threshold: Fraction  # at which an exploiter has done its job
    table_games: Count  # between two snapshots

    def build(self) -> None:
        super().build()
        self.rules = rules_of(self.task.env)
        if self.rules.players != 2:
            raise SettingError("A league needs a game for two, such as env=kuhn_poker.")
        self.roles = [MAIN] * self.main_agents + [MAIN_EXPLOITER] * self.main_exploiters
        self.roles += [LEAGUE_EXPLOITER] * self.league_exploiters
        settings = {f.name: getattr(self, f.name) for f in fields(LeagueAgent)[1:] if f.init}
        others = [
            LeagueAgent(
                replace(self.task, seed=derive_seed(self.task.seed, f"member {n}")), **settings
            )
            for n in range(1, len(self.roles))
        ]
        self.others, self.members = nn.ModuleList(others), [self, *others]
        self.roster = Roster(self.rules, self.policy, self.table_games, self.task.seed)
        self.roster.freeze(f"{MAIN} 0 at 0", self.policy)
        self.makers = [0]  # of each snapshot
        self.frozen_at = [0] * len(self.members)
        self.win_rates: list[dict[Opponent, float]] = [{} for _ in self.members]

    def workload(self) -> Workload:
        return Workload(0, self.copies, acts=False)

    def compile_graphs(self, precision: str = "float32") -> None:
        """Whole games give each batch another shape."""

    @property
    def turn(self) -> int:
        return self.iterations % len(self.members)

    def work(self) -> Work:
        member = self.members[self.turn]
        with self.acting.active(self.device):
            chance = fresh_generator()
            drawn = [self.draw_opponent(self.turn, chance) for _ in range(OPPONENTS)]
            players = {opponent: self._player(opponent) for opponent in drawn}
            games = [(drawn[i // 2 % OPPONENTS], i % 2) for i in range(max(2, self.copies))]
            matches = []
            for opponent, seat in games:
                seats = member.player, players[opponent]
                matches.append(
                    Match(seats[::-1] if seat else seats, self.rules.start(chance), chance)
                )
            play(matches)
        results: dict[Opponent, list[float]] = {}
        episodes = []
        for match, (opponent, seat) in zip(matches, games, strict=True):
            results.setdefault(opponent, []).append(match.result_for(seat))
            episodes.append(Episode(0, match.result_for(seat), len(match.plies), {}))
        steps = sum(episode.length for episode in episodes)
        return Work(
            (member.experience(matches), results, steps), episodes * (member is self), steps
        )

    def _player(self, opponent: Opponent) -> Player:
        is_frozen, index = opponent
        return self.roster.player(index) if is_frozen else self.members[index].player

    def draw_opponent(self, member: int, chance: Generator) -> Opponent:
        role, snapshots = self.roles[member], range(len(self.makers))
        main = int(chance.integers(self.main_agents))
        if role == MAIN and chance.random() < self.self_play_share:
            return False, main
        if role != MAIN_EXPLOITER:
            wins = self._wins(member, [(True, index) for index in snapshots])
            return True, _drawn(chance, (1 - wins) ** self.pfsp_power)
        past = [(True, index) for index in snapshots if self.makers[index] == main]
        if (
            not past
            or self._wins(member, [(False, main)])[0] >= STRUGGLING
            or chance.random() < 0.5
        ):
            return False, main
        wins = self._wins(member, past)
        return past[_drawn(chance, wins * (1 - wins))]  # opponents of about its own level

    def _wins(self, member: int, opponents: list[Opponent]) -> np.ndarray:
        return np.array([self.win_rates[member].get(opponent, 0.5) for opponent in opponents])

    def learn(self, data: Any) -> Tensors:
        (batch, results, steps), index = data, self.turn
        member, rates, metrics = self.members[index], self.win_rates[index], {}
        for opponent, each in results.items():
            old = rates.get(opponent, 0.5)
            rates[opponent] = old + ESTIMATE_RATE * ((1 + float(np.mean(each))) / 2 - old)
        if batch is not None:
            counts = self.iterations, self.env_steps
            member.iterations, member.env_steps = counts[0] // len(self.members), counts[1]
            losses = LeagueAgent.learn(member, batch)
            self.iterations = counts[0]
            del losses["lag"]  # its games are always fresh
            metrics = {f"{self.roles[index]}/{name}": value for name, value in losses.items()}
        now = self.env_steps + steps
        if self.is_ripe(index, now):
            self.snapshot(index, now)
        if now >= self.task.steps and self.frozen_at[0] < now:
            self.snapshot(0, now)
        newest = max(i for i, maker in enumerate(self.makers) if maker == 0)
        league = {"snapshots": len(self.makers), "rating": ratings(self.roster.payoffs)[newest]}
        return metrics | {name: torch.tensor(value) for name, value in league.items()}

    def is_ripe(self, member: int, now: int) -> bool:
        waited = (now - self.frozen_at[member]) * self.generations / self.task.steps
        if waited >= 1 or self.roles[member] == MAIN:
            return waited >= 1
        is_frozen = self.roles[member] == LEAGUE_EXPLOITER
        rivals = [
            (is_frozen, i) for i in range(len(self.makers) if is_frozen else self.main_agents)
        ]
        return waited >= 0.5 and self._wins(member, rivals).min() >= self.win_threshold

    def snapshot(self, member: int, now: int) -> None:
        role = self.roles[member]
        self.roster.freeze(f"{role} {member} at {now}", self.members[member].policy)
        self.makers.append(member)
        self.frozen_at[member] = now
        odds = {MAIN: 0, MAIN_EXPLOITER: 1, LEAGUE_EXPLOITER: LEAGUE_EXPLOITER_RESETS}[role]
        if torch.rand(()) < odds:
            self.members[member].forget()
            self.win_rates[member].clear()

    def exhibits(self) -> dict[str, Exhibit]:
        return {"league": self.roster.table()}

    def get_extra_state(self) -> dict[str, Any]:
        rates = [[(*opponent, rate) for opponent, rate in own.items()] for own in self.win_rates]
        league = {"makers": list(self.makers), "frozen_at": list(self.frozen_at), "rates": rates}
        return super().get_extra_state() | league

    def set_extra_state(self, state: dict[str, Any]) -> None:
        super().set_extra_state(state)
        self.makers, self.frozen_at = list(state["makers"]), list(state["frozen_at"])
        self.win_rates = [{(a, b): rate for a, b, rate in own} for own in state["rates"]]


def _drawn(chance: Generator, weights: np.ndarray) -> int:
    weights = weights + 1e-6  # they may all be 0
    return int(chance.choice(len(weights), p=weights / weights.sum()))
