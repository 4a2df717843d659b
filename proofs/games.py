"""Judges of game players, against opponents and measures that are not ours."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pyspiel

from manyhead import load_mixture, load_policy
from manyhead.collect.matches import Match, Player, observed_with_masks, play, uniform_player
from manyhead.config.build import build_pieces
from manyhead.deploy.players import player_of
from manyhead.envs.games.chess import ChessPosition, chess, decode
from manyhead.envs.games.game import BOARD, Rules
from manyhead.envs.games.open_spiel import OpenSpiel, OpenSpielPosition
from manyhead.envs.spec import MASK
from manyhead.pieces.policy import Policy
from manyhead.storage.checkpoint import read_checkpoint
from proofs.judge import Verdict


def results(rules: Rules, player: Player, opponent: Player, seed: int) -> np.ndarray:
    """Of 100 games, 50 on each side."""
    chance, seatings = np.random.default_rng(seed), [(player, opponent), (opponent, player)]
    matches = [Match(seatings[game % 2], rules.start(chance), chance) for game in range(100)]
    play(matches)
    return np.array([match.result_for(game % 2) for game, match in enumerate(matches)])


def perfect_player(seed: int) -> Player:
    """Draws at random among the optimal moves."""
    chance, known = np.random.default_rng(seed), {}

    def value(state: Any) -> float:
        if (key := str(state)) not in known:
            later = [value(state.child(move)) for move in state.legal_actions()]
            best = min if state.current_player() == 1 else max
            known[key] = best(later, default=state.returns()[0])
        return known[key]

    def move(state: Any) -> int:
        keeping = [m for m in state.legal_actions() if value(state.child(m)) == value(state)]
        return int(chance.choice(keeping))

    def player(positions: Any) -> list[int]:
        return [move(position.state) for position in positions]

    return player


@dataclass(frozen=True)
class LossesToPerfectPlay:
    untrained: bool = False

    def __str__(self) -> str:
        return "losses in 100 games against perfect play" + ", before training" * self.untrained

    def __call__(self, folder: Path, seed: int) -> Verdict:
        trained = load_policy(folder)
        if self.untrained:
            trained.policy = Policy(trained.spec, build_pieces(trained.config))
        rules = OpenSpiel(trained.config["env"]["id"])
        players = player_of(trained, rules, 25, seed), uniform_player(np.random.default_rng(seed))
        opponent = perfect_player(seed)
        return Verdict(*(float((results(rules, p, opponent, seed) < 0).sum()) for p in players))


class WinsAgainstRollouts:
    def __str__(self) -> str:
        return "wins in 100 games against OpenSpiel's MCTS with equal simulations"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        trained = load_policy(folder)
        rules, simulations = (
            OpenSpiel(trained.config["env"]["id"]),
            trained.config["algo"]["simulations"],
        )
        rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
        bot = pyspiel.MCTSBot(rules.game, rollouts, 2**0.5, simulations, 1000, False, seed, False)

        def opponent(positions: Any) -> list[int]:
            return [bot.step(position.state) for position in positions]

        players = player_of(trained, rules, seed=seed), uniform_player(np.random.default_rng(seed))
        return Verdict(*(float((results(rules, p, opponent, seed) > 0).sum()) for p in players))


def as_observation(position: Any, move_count: int) -> dict[str, np.ndarray]:
    return position.observe() | {MASK: np.isin(np.arange(move_count), position.moves())}


def _endings() -> Iterator[chess.Board]:
    """King and queen against king, white to move, wherever a mate could follow."""
    for lone, king, queen in permutations(range(64), 3):
        if {lone // 8, lone % 8} & {0, 7} and 2 <= chess.square_distance(lone, king) <= 3:
            board = chess.Board(None)
            pieces = zip((lone, king, queen), map(chess.Piece.from_symbol, "kKQ"), strict=True)
            board.set_piece_map(dict(pieces))
            if board.is_valid():
                yield board


def mates(board: chess.Board, move: chess.Move) -> bool:
    board.push(move)
    is_mate = board.is_checkmate()
    board.pop()
    return is_mate


@cache
def mates_in_one() -> list[chess.Board]:
    return [b for b in _endings() if any(mates(b, move) for move in list(b.legal_moves))]


class UnseenMates:
    def __str__(self) -> str:
        return "share found, without search, of the mates in one that no game came to"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        store, trained = (
            read_checkpoint(folder)["state_dict"]["store._extra_state"],
            load_policy(folder),
        )
        boards = store["columns"][f"obs/{BOARD}"].numpy()
        assert store["written"] == len(boards), "algo.capacity must hold the whole run"
        met, found, odds = {board[:12].tobytes() for board in boards}, [], []
        for board in mates_in_one():
            obs = as_observation(ChessPosition(board, 1), trained.spec.choices[0])
            if obs[BOARD][:12].tobytes() not in met:
                found.append(mates(board, decode(int(trained.predict(obs)[0]), board)))
                odds.append(np.mean([mates(board, move) for move in list(board.legal_moves)]))
        assert len(found) >= 500, "too few mates are left unseen"
        return Verdict(float(np.mean(found)), float(np.mean(odds)))


class Exploitability:
    def __str__(self) -> str:
        return "exploitability of the league's mixture"

    def __call__(self, folder: Path, seed: int) -> Verdict:
        mixture = load_mixture(folder)
        rules = OpenSpiel(mixture[0][1].config["env"]["id"])
        masses: dict[str, Any] = defaultdict(float)
        for weight, trained in mixture:
            self._walk(rules, trained.policy, rules.game.new_initial_state(), [weight] * 2, masses)
        table = {key: list(enumerate(mass / mass.sum())) for key, mass in masses.items()}
        even = {key: [(move, 1 / len(odds)) for move, _ in odds] for key, odds in table.items()}
        return Verdict(*(pyspiel.exploitability(rules.game, each) for each in (table, even)))

    def _walk(self, rules: OpenSpiel, policy: Policy, state: Any, reach: Any, masses: Any) -> None:
        """A member counts, in a state, by how likely its own moves are to lead there."""
        odds = np.ones(max(state.legal_actions(), default=0) + 1)
        player = state.current_player()
        if player >= 0:
            position = OpenSpielPosition(rules, state, np.random.default_rng(0))
            view = policy.view(observed_with_masks([position], policy), {})
            odds = (
                policy.distribution(view, None, None)
                .parameters()["log_probs"][0]
                .double()
                .exp()
                .numpy()
            )
            masses[state.information_state_string()] += reach[player] * odds
        for move in state.legal_actions():
            later = [share * odds[move] if p == player else share for p, share in enumerate(reach)]
            self._walk(rules, policy, state.child(move), later, masses)
