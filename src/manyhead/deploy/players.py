"""Trained game players, outside any run."""

from pathlib import Path

import numpy as np

from manyhead.algos.games.alpha_zero import search_for
from manyhead.algos.games.roster import nash
from manyhead.collect.matches import Player, policy_player
from manyhead.deploy.policy import TrainedPolicy, load_policy
from manyhead.envs.games.game import Rules
from manyhead.errors import StorageError
from manyhead.pieces.searchers import Guide
from manyhead.storage.checkpoint import read_checkpoint

LEAST_WEIGHT = 1e-4


def player_of(
    trained: TrainedPolicy, rules: Rules, simulations: int | None = None, seed: int | None = None
) -> Player:
    """A policy that guides a search does so; any other acts as it did in evaluation."""
    if not isinstance(trained.policy.actor, Guide):
        is_deterministic = trained.config["eval"]["deterministic"]
        return policy_player(trained.policy, "best" if is_deterministic else "explore")
    settings = trained.config["algo"] | ({"simulations": simulations} if simulations else {})
    return search_for(settings, trained.policy, rules, np.random.default_rng(seed))


def load_mixture(run: str | Path) -> list[tuple[float, TrainedPolicy]]:
    """A league's snapshots with their Nash weights. Draw one for each game, and let it explore."""
    roster = read_checkpoint(run)["state_dict"].get("roster._extra_state")
    if roster is None:
        raise StorageError(f"{run} holds no league. One is in the last.ckpt of algo=alpha_star.")
    weights = nash(roster["payoffs"].numpy())
    weights[weights < LEAST_WEIGHT] = 0
    mixture = []
    for index in np.flatnonzero(weights):
        trained = load_policy(run)
        trained.policy.load_state_dict(roster["snapshots"][index])
        mixture.append((float(weights[index] / weights.sum()), trained))
    return mixture
