"""`start_from=RUN`: a new run that begins with another's policy, such as one learned offline."""

import logging
import math
from collections.abc import Collection
from typing import Any

from manyhead.algos.algorithm import Algorithm
from manyhead.config.catalog import PIECES, Config, options
from manyhead.config.compose import compose
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError
from manyhead.run.rewiring import rewired
from manyhead.storage.checkpoint import read_checkpoint

log = logging.getLogger(__name__)

SHAPE = {
    "actor": ("hidden", "activation"),
    "critic": ("hidden", "activation"),
    "net": ("normalize", "channels", "size", "previous_action", "previous_reward"),
}
NEEDED = ("policy.actor.", "policy.observer.")
CRITICS = ("critics.", "estimator.critic.")
WELCOME = (
    "policy.exploration.",
    "policy.progress.",
    "estimator.scaler.",
    "reward_range.",
    *CRITICS,
)
CATCH_UP_UPDATES = 2000  # that a new critic gets before the actor moves


def adopt_shape(config: Config, typed: Collection[str]) -> None:
    """Take the other run's layers, except where the user has set them."""
    if config.get("start_from") is None:
        return
    theirs = read_checkpoint(str(config["start_from"]))["config"]
    theirs["net"] = {"previous_action": False, "previous_reward": False} | theirs["net"]
    wanted = {
        (group, key): theirs[group][key]
        for group, keys in SHAPE.items()
        for key in keys
        if key in (theirs.get(group) or {})
    }
    if "clip" in theirs["net"]:
        config["net"].setdefault("clip", theirs["net"]["clip"])
    wanted["algo", "warmup_actions"] = "policy"
    if config["actor"]["name"] == "stochastic" and "squash" in theirs["exploration"]:
        is_bounded = theirs["exploration"]["squash"] or theirs["actor"]["name"] == "deterministic"
        wanted["exploration", "squash"] = is_bounded or config["exploration"].get("squash")
    for group in ("actor", "critic"):
        body, ours = (theirs.get(group) or {}).get("body"), config.get(group) or {}
        is_resized = {f"{group}.hidden", f"{group}.activation"}.intersection(typed)
        if body and "hidden" in ours and not is_resized:
            ours.setdefault("body", body)
        elif group == "actor" and not body and not any(k.startswith("actor.body") for k in typed):
            ours.pop("body", None)  # the default of an algorithm such as crossq
    defaults = _defaults_for(config)
    for (group, key), value in wanted.items():
        if key in (config.get(group) or {}) and f"{group}.{key}" not in typed:
            # A value that no default gives was set in a file, or in Python after `compose`.
            usual = [each[group][key] for each in defaults if key in (each.get(group) or {})]
            if not usual or config[group][key] in usual:
                config[group][key] = value


def _defaults_for(config: Config) -> list[Config]:
    """The same choice of groups, with its preset and without; none for a user's own algorithm."""
    names = {group: (config.get(group) or {}).get("name") for group in ("algo", "env", *PIECES)}
    if names["algo"] not in options("algo"):
        return []
    choices = [f"{group}={name}" for group, name in names.items() if name in options(group)]
    return [compose([*choices, "env.id=any", *preset]) for preset in ([], ["tuned=none"])]


def adopt_weights(config: Config, algorithm: Algorithm) -> None:
    """The actor and normaliser, and the noise and critics if they are of the same form.

    If the critic is new, or the actor's inputs have changed, the actor is frozen for a while.
    """
    if (path := config.get("start_from")) is None:
        if config.get("critic_warmup", 0) not in (0, "auto"):
            raise SettingError("critic_warmup freezes a trained actor, so it needs start_from=RUN.")
        config["critic_warmup"] = 0
        return
    checkpoint, ours = read_checkpoint(path), algorithm.state_dict()
    spec = Spec.from_plain(checkpoint["spec"])
    if spec.actions != algorithm.spec.actions or not _shows_the_same(spec, algorithm.spec):
        raise SettingError(
            f"start_from={path}: its spaces are not those of this environment. "
            f"{spec.differences(algorithm.spec)}"
        )

    def shapes(state: dict[str, Any], prefix: str) -> Config:
        return {key: value.shape for key, value in state.items() if key.startswith(prefix)}

    theirs, taken = checkpoint["state_dict"], dict[str, Any]()
    if is_rewired := (spec.observations, spec.actor_fields) != (
        algorithm.spec.observations,
        algorithm.spec.actor_fields,
    ):
        theirs = rewired(theirs, spec, algorithm)
    for prefix in NEEDED + WELCOME:
        if shapes(theirs, prefix) == shapes(ours, prefix):
            taken |= {key: theirs[key] for key in shapes(ours, prefix)}
        elif prefix in NEEDED:
            raise SettingError(
                f"start_from={path}: its policy has another form than this run's. "
                f"{_differences(checkpoint['config'], config)}"
            )
    algorithm.load_state_dict(taken, strict=False)
    algorithm.restart_targets()
    log.info("Starting from the policy of %s.", path)
    if config.get("critic_warmup") == "auto":
        has_critic = any(key.startswith(CRITICS) for key in taken) and not is_rewired
        waits = algorithm.actor_weights() and not has_critic
        config["critic_warmup"] = _catch_up_steps(config, algorithm) if waits else 0
        if waits:
            algorithm.freeze_actor(config["critic_warmup"])
    if steps := config.get("critic_warmup"):
        log.info("Its actor is frozen for %s steps, while the critic catches up.", f"{steps:,}")


def _shows_the_same(theirs: Spec, ours: Spec) -> bool:
    """Whether the observations differ in nothing but keys that one of the runs calls privileged."""
    differing = set(theirs.observations) ^ set(ours.observations)
    names = [field.name for field in differing]
    seen = {*theirs.actor_fields, *theirs.masks, *ours.actor_fields, *ours.masks}
    return not differing & seen and len(names) == len(set(names))


def _catch_up_steps(config: Config, algorithm: Algorithm) -> int:
    """At most half of the steps in which the run learns."""
    warmup = config["algo"].get("warmup", 0)
    wanted = math.ceil(CATCH_UP_UPDATES / algorithm.workload().updates)
    return warmup + min(wanted, max(1, (config["steps"] - warmup) // 2))


def _differences(theirs: Config, ours: Config) -> str:
    groups = ["net", "actor", "measure", *["critic"] * (ours["actor"].get("name") == "greedy")]
    found = []
    for group in groups:
        was, now = theirs.get(group) or {}, ours.get(group) or {}
        keys = ["name"] if was.get("name") != now.get("name") else [k for k in was if k in now]
        for key in (key for key in keys if was and now and was[key] != now[key]):
            setting = group if key == "name" else f"{group}.{key}"
            found.append(f"{setting}={was[key]} where this run has {now[key]}")
    return f"It has {'; '.join(found)}." if found else "Its networks read other inputs."
