"""`teacher=RUN`: the trained policy that a student imitates, and its environment."""

import logging
from collections.abc import Collection
from pathlib import Path

from manyhead.config.catalog import Config
from manyhead.config.trust import require_all_allowed
from manyhead.deploy.policy import load_policy
from manyhead.errors import SettingError
from manyhead.pieces.policy import Policy
from manyhead.storage.checkpoint import read_checkpoint

log = logging.getLogger(__name__)


def load_teacher(path: str) -> Policy:
    return load_policy(path).policy


def adopt_teachers_environment(config: Config, typed: Collection[str]) -> None:
    """Write out what `env=teacher` stands for. The keys of `env` that the user typed stay."""
    if config.get("teacher"):
        config["teacher"] = str(Path(config["teacher"]).expanduser().resolve())
    if config["env"].get("name") != "teacher":
        return
    if not config.get("teacher"):
        raise SettingError("env=teacher needs algo=distill and teacher=RUN.")
    require_all_allowed(theirs := read_checkpoint(config["teacher"])["config"])
    env = dict(theirs["env"])
    # What the teacher alone was shown is now hidden from the actor.
    env |= {"show_draws": "critic"} if env.get("show_draws") else {}
    env |= {"show_all": False} if env.get("show_all") else {}
    for key in {key.split(".")[1] for key in typed if key.startswith("env.")}:
        ours = config["env"][key]
        env[key] = env.get(key, {}) | ours if isinstance(ours, dict) else ours
    # What even the teacher could not see stays hidden.
    env["privileged"] = list(dict.fromkeys([*theirs["env"]["privileged"], *env["privileged"]]))
    if dropped := [each for each in theirs["env"]["wrappers"] if each not in env["wrappers"]]:
        log.warning(
            "env.wrappers replaces the teacher's list, so the student trains without %s. "
            "To keep them, list them too.",
            dropped,
        )
    config["env"] = env
