"""The reference of public names and of commands, from their docstrings and their `--help`."""

import inspect
import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from typing import Any

import manyhead
from manyhead.cli.main import COMMANDS, main


def _signature(name: str, value: Any) -> str:
    try:
        arguments = inspect.signature(value)
    except ValueError:  # an exception has none
        return name
    return name + re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Za-z])", "", str(arguments))


def _prose(docstring: str) -> str:
    """The entries under `Args:` and `Attributes:` become a list."""
    text = re.sub(r"^(Args|Attributes):$", r"**\1**\n", inspect.cleandoc(docstring), flags=re.M)
    return re.sub(r"^ {4}([\w, ]+): ", r"- `\1`: ", text, flags=re.M).replace("] [", "] \\[")


def _entry(name: str) -> Iterator[str]:
    value = getattr(manyhead, name)
    if not value.__doc__ or value.__doc__.startswith(f"{name}("):  # a dataclass's own stand-in
        raise ValueError(f"manyhead.{name} needs a docstring.")
    yield from (f"## {name}", f"```python\n{_signature(name, value)}\n```", _prose(value.__doc__))
    for member, method in vars(value).items() if inspect.isclass(value) else ():
        if inspect.isfunction(method) and not member.startswith("_"):
            yield from (f"**`{_signature(member, method)}`**", _prose(method.__doc__ or ""))


def names_page() -> str:
    names = sorted(manyhead.__all__, key=str.lower)
    return "\n\n".join(["# Public names", *(part for name in names for part in _entry(name))])


def commands_page() -> str:
    parts = ["# Commands"]
    for name, (_, summary) in COMMANDS.items():
        with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
            main([name, "--help"])
        parts += [f"## manyhead {name}", f"{summary}.", f"```text\n{printed.getvalue()}```"]
    return "\n\n".join(parts)
