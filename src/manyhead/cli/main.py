"""The `manyhead` command. Each subcommand is imported only when it is called."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from manyhead.errors import ManyheadError, did_you_mean

COMMANDS = {
    "train": ("train", "Train an agent, resume a run, or sweep"),
    "list": ("listing", "Show the algorithms, environments and pieces, and what fits what"),
    "eval": ("evaluate", "Show a policy's return statistics"),
    "record": ("record", "Film a policy"),
    "export": ("export", "Write a policy as ONNX or torch.export"),
    "collect": ("collect", "Record a Minari dataset from trained policies"),
    "play": ("play", "Play a trained board-game agent in the terminal"),
    "uci": ("uci", "Be an engine for a chess GUI"),
    "compare": ("compare", "Compare runs over their seeds"),
    "dashboard": ("dashboard", "Save our dashboard to a wandb project"),
    "import-border": ("import_border", "Turn Border's YAML files into a config of ours"),
}


def main(arguments: Sequence[str] | None = None) -> None:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help"):
        lines = [f"  {name:15}{summary}" for name, (_, summary) in COMMANDS.items()]
        print("usage: manyhead COMMAND [--help] ...\n", *lines, sep="\n")
        return
    if command not in COMMANDS:
        sys.exit(f"error: There is no command '{command}'. {did_you_mean(command, COMMANDS)}")
    _show_notices()
    sys.path.append(str(Path.cwd()))  # for a user's own modules; last, so that it shadows nothing
    try:
        import_module(f"manyhead.cli.{COMMANDS[command][0]}").main(rest)
    except ManyheadError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:  # as in `manyhead list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)


def _show_notices() -> None:
    logger = logging.getLogger("manyhead")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [logging.StreamHandler()], False  # Hydra would repeat them
