"""AlphaZero (Silver et al. 2018). For one player, with ranked rewards (Laterre et al. 2018)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.task import Workload
from manyhead.batch import Tensors
from manyhead.buffers.rows import RowStore
from manyhead.collect.evaluation import Evaluation, Evaluator
from manyhead.collect.group import Work
from manyhead.collect.matches import Match, fresh_generator, observed, play, uniform_player
from manyhead.collect.mcts import TreeSearch
from manyhead.envs.env import Env, Episode
from manyhead.envs.games.game import Position, Rules
from manyhead.envs.games.solo import rules_of
from manyhead.ops.distributions import masked
from manyhead.pieces.policy import Policy
from manyhead.ranges import Count, Fraction, NonNegative, Positive, PositiveFraction, Whole
from manyhead.streams import derive_seed

OBS = "obs/"
RANKED_AMONG = 1000  # the latest returns


def search_for(
    settings: Mapping[str, Any], policy: Policy, rules: Rules, chance: Generator
) -> TreeSearch:
    """Without noise, given the keys under `algo`."""
    keys = ("simulations", "c_puct", "gamma")
    return TreeSearch(policy, rules, chance, *(settings[key] for key in keys))


@algorithm
class AlphaZero(Algorithm):
    """An iteration plays `env.count` whole games, then fits the visits and the results."""

    steps_per_env: int = field(init=False, default=1)
    simulations: Count
    c_puct: Positive
    gamma: PositiveFraction  # for each ply: below 1, a quick win is worth more
    noise_share: Fraction
    noise_alpha: Positive
    sampled_plies: Whole  # at the start of a game, drawn in proportion to the visits
    rank_quantile: Fraction  # for one player: to win is to reach this quantile of recent returns
    capacity: Count  # positions kept
    reuse: Positive  # rows learned from for each new position
    batch_size: Count
    learning_rate: Positive
    schedule: Literal["fixed", "linear"]
    weight_decay: NonNegative
    gradient_clip: Positive | None

    tolerates_lag = True

    joints = ()

    def build(self) -> None:
        self.rules = rules_of(self.task.env)
        search = search_for(vars(self), self.policy, self.rules, np.random.default_rng(0))
        self.search = replace(search, noise_share=self.noise_share, noise_alpha=self.noise_alpha)
        self.store = RowStore(self.capacity)
        self.recent_returns = nn.Buffer(torch.full((RANKED_AMONG,), -torch.inf))
        self.worst_return = nn.Buffer(torch.tensor(torch.inf))
        weights = self.search.guide.parameters()
        self.optimizer = self.make_optimizer(weights, self.gradient_clip)
        self.update = self.graph(self.step)

    @classmethod
    def evaluator(cls, settings: Mapping[str, Any]) -> Evaluator:
        return partial(_evaluate, settings)

    def workload(self) -> Workload:
        return Workload(self.reuse / self.batch_size, self.batch_size, acts=False)

    def work(self) -> Work:
        with self.acting.active(self.device):
            chance = fresh_generator()
        search = replace(self.search, chance=chance)
        found: dict[Position, tuple[np.ndarray, np.ndarray]] = {}

        def player(positions: Sequence[Position]) -> list[int]:
            analysis = search.analyse(positions)
            shares = analysis.visits / analysis.visits.sum(-1, keepdims=True)
            found.update(
                zip(positions, zip(analysis.moves.copy(), shares, strict=True), strict=True)
            )
            if max(len(match.plies) for match in matches) >= self.sampled_plies:
                return analysis.moves_at(analysis.best())
            return analysis.moves_at((shares / chance.exponential(size=shares.shape)).argmax(-1))

        starts = [self.rules.start(chance) for _ in range(self.task.env.count)]
        matches = [Match((player, player), start, chance) for start in starts]
        play(matches)
        plies = [
            (position, match.result_for(position.player), len(match.plies) - 1 - ply)
            for match in matches
            for ply, (position, _) in enumerate(match.plies)
        ]
        positions, results, plies_left = zip(*plies, strict=True)
        moves, shares = zip(*(found[position] for position in positions), strict=True)
        rows = {OBS + name: part for name, part in observed(positions, self.device).items()}
        arrays = {
            "moves": moves,
            "shares": shares,
            "result": np.array(results, np.float32),
            "left": plies_left,
        }
        rows |= {name: torch.from_numpy(np.array(a)).to(self.device) for name, a in arrays.items()}
        episodes = [Episode(i, m.result_for(0), len(m.plies), {}) for i, m in enumerate(matches)]
        return Work({k: part.unsqueeze(0) for k, part in rows.items()}, episodes, len(positions))

    def learn(self, data: Tensors) -> Tensors:
        rows = {name: part[0] for name, part in data.items()}
        result, left, metrics = rows.pop("result"), rows.pop("left"), {}
        if self.rules.players == 1:
            result = self.ranked(result, left == 0)
            metrics["winning_return"] = self.search.guide.winning_return.clone()
        self.policy.observer.update(_obs_in(rows), torch.ones_like(left, dtype=torch.bool))
        self.store.add(rows | {"outcome": result * self.gamma**left})
        self.follow_schedule(self.schedule)
        with self.updating():
            for _ in range(math.ceil(self.reuse * len(left) / self.batch_size)):
                (losses,) = self.update(self.store.draw(self.batch_size, self.device))
        return metrics | losses

    def ranked(self, returns: Tensor, is_last: Tensor) -> Tensor:
        """1 above the quantile, and -1 up to it (Laterre et al. 2018).

        A tie wins only with the best of the recent returns, and never with the worst return ever.
        """
        recent = torch.cat([self.recent_returns, returns[is_last]])[-RANKED_AMONG:]
        self.recent_returns.copy_(recent)
        self.worst_return.copy_(self.worst_return.minimum(returns.min()))
        recent = recent[recent.isfinite()]
        bar = _just_above(recent.quantile(self.rank_quantile)).minimum(recent.max())
        self.search.guide.winning_return.copy_(bar.maximum(_just_above(self.worst_return)))
        return torch.where(returns >= self.search.guide.winning_return, 1.0, -1.0)

    def step(self, rows: Tensors) -> tuple[Tensors]:
        guide, moves = self.search.guide, rows["moves"].long()
        logits, value = guide.judge(guide.reader(self.policy.view(_obs_in(rows), {}))[0])
        log_priors = masked(logits.gather(1, moves.clamp(min=0)), moves >= 0).log_softmax(-1)
        policy_loss = -(rows["shares"] * log_priors).sum(-1).mean()
        value_loss = (value - rows["outcome"]).square().mean()
        size = torch.stack([weight.square().sum() for weight in self.optimizer.weights]).sum()
        self.optimizer.minimize(policy_loss + value_loss + self.weight_decay * size)  # eq. 1
        return ({"policy_loss": policy_loss.detach(), "value_loss": value_loss.detach()},)


def _just_above(value: Tensor) -> Tensor:
    return value + 1e-6 * (1 + value.abs())


def _obs_in(rows: Tensors) -> Tensors:
    return {name.removeprefix(OBS): part for name, part in rows.items() if name.startswith(OBS)}


def _evaluate(
    settings: Mapping[str, Any],
    policy: Policy,
    env: Env,
    episodes: int,
    seed: int,
    max_steps: int,
    *_: Any,
) -> Evaluation:
    """With search; in a game for two, on each side in turn against uniform play."""
    rules, chance = rules_of(env), np.random.default_rng(derive_seed(seed, "evaluation"))
    search, opponent = search_for(settings, policy, rules, chance), uniform_player(chance)
    sides = [index % rules.players for index in range(episodes)]
    matches = [
        Match((opponent, search) if side else (search, opponent), rules.start(chance), chance)
        for side in sides
    ]
    play(matches, max_steps)
    played = [
        Episode(0, match.result_for(side), len(match.plies), {})
        for match, side in zip(matches, sides, strict=True)
    ]
    return Evaluation(played, sum(match.position.result is None for match in matches))
