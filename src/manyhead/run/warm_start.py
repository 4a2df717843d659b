"""`start_from=RUN`: a new run that begins with another's policy, such as one learned offline."""

import logging
from collections.abc import Collection
from typing import Any

from manyhead.algos.algorithm import Algorithm
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError
from manyhead.run.catalog import Config
from manyhead.run.checkpoint import read_checkpoint

log = logging.getLogger(__name__)

SHAPE = {
    "actor": ("hidden", "activation"),
    "critic": ("hidden", "activation"),
    "net": ("normalize", "channels", "size"),
}
NEEDED = ("policy.actor.", "policy.observer.")
WELCOME = ("policy.exploration.", "critics.", "estimator.critic.", "estimator.scaler.")


def adopt_shape(config: Config, typed: Collection[str]) -> None:
    """Take the other run's layers, except where the user has set them."""
    if config.get("start_from") is None:
        return
    theirs = read_checkpoint(str(config["start_from"]))["config"]
    wanted = {
        (group, key): theirs[group][key]
        for group, keys in SHAPE.items()
        for key in keys
        if key in (theirs.get(group) or {})
    }
    wanted["algo", "warmup_actions"] = "policy"
    if config["actor"]["name"] == "stochastic" and "squash" in theirs["exploration"]:
        is_bounded = theirs["exploration"]["squash"] or theirs["actor"]["name"] == "deterministic"
        wanted["exploration", "squash"] = is_bounded or config["exploration"].get("squash")
    for (group, key), value in wanted.items():
        if key in (config.get(group) or {}) and f"{group}.{key}" not in typed:
            config[group][key] = value


def adopt_weights(config: Config, algorithm: Algorithm) -> None:
    """The actor and normaliser, and the noise and critics if they are of the same form."""
    if (path := config.get("start_from")) is None:
        return
    checkpoint, ours = read_checkpoint(path), algorithm.state_dict()
    spec = Spec.from_plain(checkpoint["spec"])
    if (spec.observations, spec.actions) != (algorithm.spec.observations, algorithm.spec.actions):
        raise SettingError(f"start_from={path}: its spaces are not those of this environment.")

    def shapes(state: dict[str, Any], prefix: str) -> Config:
        return {key: value.shape for key, value in state.items() if key.startswith(prefix)}

    theirs, taken = checkpoint["state_dict"], dict[str, Any]()
    for prefix in NEEDED + WELCOME:
        if shapes(theirs, prefix) == shapes(ours, prefix):
            taken |= {key: theirs[key] for key in shapes(ours, prefix)}
        elif prefix in NEEDED:
            was = {group: checkpoint["config"][group] for group in ("net", "actor")}
            raise SettingError(
                f"start_from={path}: its policy has another form than this run's. It has "
                f"net={was['net']['name']}, actor={was['actor']['name']} and "
                f"actor.hidden={was['actor'].get('hidden')}."
            )
    algorithm.load_state_dict(taken, strict=False)
    algorithm.restart_targets()
    log.info("Starting from the policy of %s.", path)
