"""The reference of config keys: each one's type, default and meaning."""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from hydra.utils import get_class

from manyhead.config.catalog import (
    CONF,
    FEATURES,
    PIECES,
    Config,
    option,
    options,
    read_yaml,
    summary,
)
from manyhead.config.compose import compose
from manyhead.config.settings import SECTIONS, Settings
from manyhead.search.settings import SearchSettings
from manyhead.validation import parameters_of

GROUPS = (*PIECES, *FEATURES, "optimizer", "logger")
BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
NAMES = {int: "integer", float: "number", bool: "boolean", str: "text", type(None): "null"}
MEANINGS: dict[str, str] = read_yaml(Path(__file__).with_name("meanings.yaml"))


class Key(NamedTuple):
    name: str
    type: str
    default: str
    entry: str  # of MEANINGS


class Section(NamedTuple):
    title: str
    text: str
    keys: list[Key]


def type_name(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        limits = [
            f"{sign} {getattr(limit, side)}"
            for limit in arguments[1:]
            for side, sign in BOUNDS.items()
            if getattr(limit, side, None) is not None
        ]
        return f"{type_name(arguments[0])} {', '.join(limits)}".strip()
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    name = getattr(origin or hint, "__name__", "")
    if name in ("Union", "UnionType"):
        return " or ".join(map(type_name, arguments))
    kinds = {"list": "list", "tuple": "list", "Sequence": "list", "Callable": "class"}
    return NAMES.get(hint) or kinds.get(name, "mapping" if name == "dict" else "any")


def keys_of(cls: type, group: str, values: Config, option_name: str = "") -> list[Key]:
    keys = []
    for name, (hint, fallback) in parameters_of(cls).items():
        key, default = f"{group}.{name}".lstrip("."), values.get(name, fallback)
        shown = "" if default is inspect.Parameter.empty else json.dumps(default, default=str)
        special = (e for e in MEANINGS if e.startswith(f"{key} in ") and option_name in e.split())
        keys.append(Key(key, type_name(hint), re.sub(r'"(\?\?\?)?', "", shown), next(special, key)))
    return keys


def run_sections() -> Iterator[Section]:
    config = compose(["tuned=none"])
    general = [key for key in keys_of(Settings, "", config) if key.name not in SECTIONS]
    general += [key for name, cls in SECTIONS.items() for key in keys_of(cls, name, config[name])]
    yield Section("A run", "An algorithm or a preset may change these defaults.", general)
    values = read_yaml(CONF / "search" / "custom.yaml")["search"]
    searching = keys_of(SearchSettings, "search", values)
    yield Section("A search", "These exist with `-m search=NAME`.", searching)


def env_sections() -> Iterator[Section]:
    """The keys that all share, and then what each option sets or adds."""
    shared = read_yaml(CONF / "train.yaml")["env"]
    common = keys_of(get_class(shared["_target_"]), "env", shared)
    yield Section("Every environment", "An algorithm may change `env.count`.", common)
    for name in options("env"):
        values = _env_values(name)
        keys = keys_of(get_class((shared | values)["_target_"]), "env", values)
        own = [key for key in keys if key.name[4:] in values or key.name[4:] not in shared]
        yield Section(f"env={name}", summary("env", name), own)


def _env_values(name: str) -> Config:
    content = read_yaml(CONF / "env" / f"{name}.yaml")
    values: Config = {}
    for parent in content.get("defaults", []):
        values |= _env_values(parent) if parent in options("env") else {}
    return values | content.get("env", {})


def algo_sections() -> Iterator[Section]:
    for name in options("algo"):
        config, chosen = compose([f"algo={name}", "tuned=none"]), []
        for group in (group for group in PIECES if config.get(group)):
            plain = option(group, config[group]["name"])
            chosen.append(f"{group}={config[group]['name']}")
            chosen += [f"{group}.{k}={v}" for k, v in config[group].items() if plain.get(k, v) != v]
        chosen += [f"env.count={config['env']['count']}", f"steps={config['steps']}"]
        text = f"{summary('algo', name)} It starts from {', '.join(f'`{c}`' for c in chosen)}."
        cls = get_class(config["algo"]["_target_"])
        yield Section(f"algo={name}", text, keys_of(cls, "algo", config["algo"], name))


def piece_sections() -> Iterator[Section]:
    for group in GROUPS:
        for name in options(group):
            if group in FEATURES and name == "none":
                continue
            values = option(group, name)
            keys = keys_of(get_class(values["_target_"]), group, values, name)
            yield Section(f"{group}={name}", summary(group, name), keys)


PAGES = {
    "run": ("Keys of a run", run_sections),
    "environments": ("Keys of environments", env_sections),
    "algorithms": ("Keys of algorithms", algo_sections),
    "pieces": ("Keys of pieces", piece_sections),
}


def key_pages() -> dict[str, str]:
    """Each page's Markdown, by its name."""
    found = {name: list(sections()) for name, (_, sections) in PAGES.items()}
    used = {key.entry for page in found.values() for section in page for key in section.keys}
    if unmatched := sorted(used ^ MEANINGS.keys()):
        raise ValueError(f"manual/meanings.yaml lacks these keys, or they are gone: {unmatched}")
    return {name: _markdown(PAGES[name][0], sections) for name, sections in found.items()}


def _markdown(title: str, sections: list[Section]) -> str:
    lines = [f"# {title}"]
    for section in sections:
        lines += ["", f"## {section.title}", "", section.text, ""]
        lines += ["| Key | Type | Default | Meaning |", "|---|---|---|---|"] * bool(section.keys)
        for name, kind, default, entry in section.keys:
            lines.append(
                f"| `{name}` | {kind} | {default and f'`{default}`'} | {MEANINGS[entry]} |"
            )
    return "\n".join(lines) + "\n"
