"""Checking a user's YAML before Hydra reads it, and writing YAML that it reads unchanged."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from manyhead.config.catalog import CONF, Config
from manyhead.errors import SettingError

DEEPEST, MOST_VALUES = 32, 100_000  # the second counts each alias as what it stands for
PACKAGE = re.compile(r"\s*#\s*@package\b")
NO_SPACE = re.compile(r"\s*[A-Za-z_][\w.]*:[^\s:]\S*\s*(#.*)?")


def read_checked(path: Path, builds: bool = True) -> Any:
    """The file's values if it `builds` them, or a SettingError with the line and the cause."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        _require_small(text)
        _require_clear_keys(yaml.compose(text, yaml.CSafeLoader))
        return yaml.load(text, yaml.CSafeLoader) if builds else None
    except UnicodeError as error:
        line = error.object[: error.start].count(b"\n") + 1  # type: ignore[attr-defined]
        raise SettingError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise SettingError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        raise SettingError(f"{path}, {_cause(text, error)}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise SettingError(f"{path}: {str(error).splitlines()[0]}. Is it saved as UTF-8?") from None


def _cause(text: str, error: yaml.MarkedYAMLError) -> str:
    marks = [mark.line for mark in (error.context_mark, error.problem_mark) if mark] or [0]
    lines = text.split("\n") + [""]
    for at in dict.fromkeys([marks[-1], marks[0], max(0, marks[-1] - 1)]):
        if re.match(r" *\t", lines[at]):
            return f"line {at + 1}: it is indented with a tab, and YAML takes only spaces"
        if NO_SPACE.fullmatch(lines[at]):
            return f"line {at + 1}: `{lines[at].strip()}` needs a space after its colon"
    return f"line {marks[-1] + 1}: {error.problem}"


def _problem(message: str, node: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=message, problem_mark=node.start_mark)


def _require_small(text: str) -> None:
    """From the stream of events, because building a deep tree would overflow the stack."""
    count, opened, sizes = 0, [], dict[str | None, int]()
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > DEEPEST or count > MOST_VALUES:
            limits = f"{DEEPEST} levels of nesting, or of {MOST_VALUES:,} values"
            raise _problem(f"this is over the limit of {limits}", event)


def _require_clear_keys(node: Any, depth: int = 0) -> None:
    if depth > DEEPEST:
        raise _problem("an alias contains itself", node)
    if isinstance(node, yaml.ScalarNode) and node.value and not depth:
        raise _problem("a config must be lines of `key: value`", node)
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _require_clear_keys(item, depth + 1)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if (name := str(key.value)) in seen and name != "<<":
                raise _problem(f"the key '{name}' is repeated", key)
            seen.add(name)
            # Alone under a group's name, `gamma:0.9` is valid YAML: it is text.
            is_text = isinstance(value, yaml.ScalarNode) and not value.style and not depth
            is_below = value.start_mark.line > key.start_mark.line
            if is_text and is_below and NO_SPACE.fullmatch(value.value.split(" ")[0]):
                raise _problem("a key needs a space after its colon", value)
            _require_clear_keys(value, depth + 1)


def require_sound_config(path: Path) -> None:
    read_checked(path, builds=False)  # OmegaConf knows more tags
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    written = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not written:
        raise SettingError(f"{path}, line 1: the file is empty.")
    for number, _ in (pair for pair in written[1:] if PACKAGE.match(pair[1])):
        raise SettingError(f"{path}, line {number}: `# @package` must be the first line.")


def require_new_names(folder: Path) -> None:
    """Of two files with one name, Hydra would take the built-in one without a word."""
    for ours in CONF.rglob("*.yaml"):
        theirs = folder / ours.relative_to(CONF)
        if theirs.is_file() and theirs.read_bytes() != ours.read_bytes():
            raise SettingError(
                f"{theirs} has the name of a built-in config, which would be used in its place. "
                "Rename it."
            )


@contextmanager
def checked_reading() -> Iterator[None]:
    """While our configs are composed, Hydra checks each file of a user's, and skips a BOM.

    Hydra has no hook for either, so two of its methods are wrapped meanwhile.
    """
    from hydra._internal.core_plugins.file_config_source import FileConfigSource
    from hydra.plugins.config_source import ConfigSource

    files: Any = FileConfigSource
    source: Any = ConfigSource
    load, header = files.load_config, vars(source)["_get_header_dict"]

    def load_checked(self: Any, config_path: str) -> Any:
        path = Path(self.path, self._normalize_file_name(config_path))
        if path.is_file() and not path.is_relative_to(CONF):
            require_sound_config(path)
        return load(self, config_path)

    files.load_config = load_checked
    source._get_header_dict = staticmethod(lambda text: header(text.removeprefix("\ufeff")))
    try:
        yield
    finally:
        files.load_config, source._get_header_dict = load, header


class _TextDumper(yaml.SafeDumper):
    """OmegaConf reads 1e3 as a number, ${...} as a reference, and ??? as a missing value."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        escaped = re.sub(r"(\\*)\$\{", r"\1\1\\${", re.sub(r"^(\\*\?\?\?)$", r"\\\1", text))
        is_word = re.fullmatch(r"[A-Za-z_][\w./ ]*", text)
        return self.represent_scalar("tag:yaml.org,2002:str", escaped, None if is_word else "'")


_TextDumper.add_representer(str, _TextDumper.represent_text)


def as_hydra_yaml(config: Config) -> str:
    return yaml.dump(config, Dumper=_TextDumper, sort_keys=False)
