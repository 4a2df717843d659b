"""`manyhead play`."""

import re
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from manyhead.cli.arguments import count, whole
from manyhead.errors import SettingError

if TYPE_CHECKING:
    from manyhead.envs.games.game import Position


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("manyhead play", description="Play a trained agent in the terminal.")
    parser.add_argument("run", type=Path, help="a run's folder (its last.ckpt), or a checkpoint")
    parser.add_argument("--second", action="store_true", help="take the second player's side")
    parser.add_argument("--simulations", type=count, help="a move; by default as in training")
    parser.add_argument("--seed", type=whole, help="of the deals and dice")
    given = parser.parse_args(arguments)

    import numpy as np

    from manyhead.collect.matches import Match, play
    from manyhead.deploy.players import player_of
    from manyhead.deploy.policy import load_with_env
    from manyhead.envs.games.game import Game

    trained, maker = load_with_env(given.run)
    with closing(replace(maker, workers=0).for_evaluation(1)) as env:
        trained.require_spaces_of(env)
        rules = getattr(env.backend, "envs", [None])[0]
    if not isinstance(rules, Game):
        raise SettingError(f"{maker.id} is not a game for two. `manyhead record` films a policy.")
    agent = player_of(trained, rules, given.simulations, given.seed)

    def announcing(positions: Sequence["Position"]) -> Sequence[int]:
        moves = agent(positions)
        # A move may itself be a secret, such as which card was put aside.
        print(
            "It moves."
            if rules.hides_information
            else f"It plays {positions[0].name_of(moves[0])}."
        )
        return moves

    chance, side = np.random.default_rng(given.seed), int(given.second)
    match = Match((announcing, ask) if side else (ask, announcing), rules.start(chance), chance)
    try:
        play([match])
    except EOFError:
        print("\nYou left the game.")
        return
    result = match.result_for(side)
    print(f"\n{match.position.describe(side).rstrip()}\n")
    print("You win." if result > 0 else "You lose." if result < 0 else "A draw.")


def ask(positions: Sequence["Position"]) -> list[int]:
    (position,) = positions
    names = {position.name_of(move): move for move in position.moves()}
    print(f"\n{position.describe(position.player).rstrip()}\n\nMoves: {'  '.join(names)}")
    while True:
        if (text := input("Your move: ").strip()) in names:  # in chess, Bxc3 is not bxc3
            return [names[text]]
        typed = _plain(text)
        # The name, or its end alone: 11 for x(1,1).
        meant = [name for name in names if _plain(name) == typed]
        meant = meant or [name for name in names if typed and _plain(name).endswith(typed)]
        if len(meant) == 1:
            return [names[meant[0]]]
        print(f"That is not one move. Choose from: {'  '.join(meant or names)}")


def _plain(text: str) -> str:
    return re.sub(r"\W", "", text).lower()
