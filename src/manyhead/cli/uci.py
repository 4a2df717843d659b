"""`manyhead uci`."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from manyhead.cli.arguments import count


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("manyhead uci", description="Be an engine for a chess GUI.")
    parser.add_argument("run", type=Path, help="a run's folder (its last.ckpt), or a checkpoint")
    parser.add_argument("--simulations", type=count, default=400, help="for a move with no clock")
    given = parser.parse_args(arguments)

    from manyhead.deploy.uci import Engine

    Engine(given.run, given.simulations).serve(sys.stdin)
