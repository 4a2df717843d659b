"""Arguments that the commands about one trained policy share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def policy_parser(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"manyhead {command}", description=description)
    parser.add_argument("run", type=Path, help="a run's folder (its last.ckpt), or a checkpoint")
    parser.add_argument(
        "--risk-level", type=float, help="of a risk-conditioned policy; for Wang, β"
    )
    parser.add_argument("--target-return", type=float, help="for a decision transformer to aim at")
    return parser


def add_trial_options(parser: ArgumentParser) -> None:
    parser.add_argument("--episodes", type=count, default=100)
    parser.add_argument("--seed", type=whole, default=0)
    parser.add_argument(
        "--tail", type=fraction, help="the fraction in the CVaR; 0.1, or episode_cvar's level"
    )


def whole(text: str) -> int:
    if int(text) < 0:
        raise ArgumentTypeError("must be 0 or more")
    return int(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be 1 or more")
    return int(text)


def fraction(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise ArgumentTypeError("must be above 0 and at most 1")
    return float(text)
