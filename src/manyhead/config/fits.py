"""Holding a config to conf/fits.yaml. Names that it does not list are left alone."""

import logging
from collections.abc import Collection

from manyhead.config.catalog import PIECES, Config, fits, option, options, owners
from manyhead.errors import SettingError

log = logging.getLogger(__name__)


def drop_leaked_keys(config: Config, typed: Collection[str]) -> None:
    """An algorithm or preset may set keys of a piece that has since been swapped for another."""
    for group in PIECES:
        piece = config.get(group)
        if not piece:
            continue
        if "name" not in piece or piece["name"] not in options(group):
            continue
        for key in set(piece) - set(option(group, piece["name"])):
            if key in owners(group) and f"{group}.{key}" not in typed:
                del piece[key]
                if group in typed:
                    log.info("%s=%s has no %s.%s; left out.", group, piece["name"], group, key)


def require_fitting_pieces(config: Config) -> None:
    table, algo = fits(), config["algo"]["name"]
    for group in PIECES:
        name = (config.get(group) or {}).get("name")
        if algo not in table["algo"] or name not in options(group):
            continue
        accepted = table["algo"][algo][group]
        if name not in accepted:
            instead = f"Choose from: {', '.join(accepted)}." if accepted else "Leave it out."
            reason = table["algo"][algo]["why"][group]
            raise SettingError(f"{group}={name} does not fit algo={algo}: {reason}. {instead}")
    critic, measure = ((config.get(group) or {}).get("name") for group in ("critic", "measure"))
    if measure in options("measure") and measure not in table["critic"].get(critic, [measure]):
        raise SettingError(
            f"measure={measure} needs a distribution of returns, but critic={critic} predicts only "
            "their mean. Add critic=quantile."
        )


def fit_to_actions(config: Config, kind: str, typed: Collection[str]) -> None:
    """Refuse what cannot take this kind of action; a default exploration gives way to softmax."""
    table, algo, exploration = fits(), config["algo"]["name"], config["exploration"]["name"]
    has = f"the environment's actions are {table['actions'][kind]}"
    if algo in table["algo"] and kind not in table["algo"][algo]["actions"]:
        fitting = [name for name, entry in table["algo"].items() if kind in entry["actions"]]
        raise SettingError(
            f"algo={algo} does not fit: {table['algo'][algo]['why']['actions']}, and {has}. "
            f"Choose from: {', '.join(fitting)}."
        )
    if kind in table["exploration"].get(exploration, [kind]):
        return
    was_chosen = any(key.split(".")[0] == "exploration" for key in typed)
    if not was_chosen and kind in table["exploration"]["softmax"]:
        config["exploration"] = option("exploration", "softmax")
        return
    takes = " or ".join(table["actions"][fit] for fit in table["exploration"][exploration])
    raise SettingError(f"exploration={exploration} is for actions that are {takes}, but {has}.")
