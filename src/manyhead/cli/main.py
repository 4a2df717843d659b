"""The `manyhead` command. Each subcommand is imported only when it is called."""

import logging
import os
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path

from manyhead.errors import ManyheadError, Untrusted, did_you_mean

COMMANDS = {
    "train": ("train", "Train an agent, resume a run, or sweep"),
    "check": ("check", "Try an environment, and say which algorithms fit it"),
    "list": ("listing", "Show the algorithms, environments and pieces, and what fits what"),
    "eval": ("evaluate", "Show a policy's return statistics"),
    "record": ("record", "Film a policy"),
    "export": ("export", "Write a policy as ONNX or torch.export"),
    "collect": ("collect", "Record a Minari dataset from trained policies"),
    "play": ("play", "Play a trained board-game agent in the terminal"),
    "uci": ("uci", "Be an engine for a chess GUI"),
    "compare": ("compare", "Compare runs over their seeds"),
    "dashboard": ("dashboard", "Save our dashboard to a wandb project"),
    "import-logs": ("import_logs", "Turn HDF5, .npz, CSV or Parquet logs into a Minari dataset"),
    "import-sb3": ("import_sb3", "Turn a Stable-Baselines3 model into a run"),
    "import-border": ("import_border", "Turn Border's YAML files into a config of ours"),
}


def main(arguments: Sequence[str] | None = None) -> None:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help"):
        lines = [f"  {name:15}{summary}" for name, (_, summary) in COMMANDS.items()]
        print("usage: manyhead COMMAND [--help] [--allow PACKAGE] ...\n", *lines, sep="\n")
        return
    if command not in COMMANDS:
        sys.exit(f"error: There is no command '{command}'. {did_you_mean(command, COMMANDS)}")
    _show_notices()
    sys.path.append(str(Path.cwd()))  # for a user's own modules; last, so that it shadows nothing
    parser = ArgumentParser(f"manyhead {command}", add_help=False, allow_abbrev=False)
    parser.add_argument("--allow", action="append", default=[])
    given, own = parser.parse_known_args(rest) if "--allow" in " ".join(rest) else (None, rest)
    try:
        with _allowing(given.allow) if given else nullcontext():
            import_module(f"manyhead.cli.{COMMANDS[command][0]}").main(own)
    except Untrusted as error:
        again = shlex.join(["manyhead", command, *rest, "--allow", error.name])
        sys.exit(f"error: {error}\nOr run:\n{again}")
    except ManyheadError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:  # as in `manyhead list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)


def _allowing(names: list[str]) -> AbstractContextManager[None]:
    from manyhead.config.trust import allowing

    return allowing(names)


def _show_notices() -> None:
    logger = logging.getLogger("manyhead")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [logging.StreamHandler()], False  # Hydra would repeat them
