"""Carrying a run on in its own folder."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from copy import deepcopy
from fnmatch import fnmatchcase
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from manyhead.aliases import current_path
from manyhead.config.catalog import Config, flattened, option, options
from manyhead.config.compose import as_hydra_reads_it, key_of, unknown_key
from manyhead.config.trust import (
    require_allowed_arguments,
    require_allowed_cluster,
    require_allowed_config,
)
from manyhead.config.yielding import settled
from manyhead.envs.finding import UNNAMED
from manyhead.errors import SettingError, StorageError
from manyhead.run.stored import require_no_edit, starting_point
from manyhead.run.tails import unresolved_tail
from manyhead.run.trainer import UserCallback
from manyhead.run.training import Result, Run
from manyhead.run.warm_start import adopt_weights
from manyhead.storage.folder import RunFolder
from manyhead.storage.metrics import Listener

log = logging.getLogger(__name__)

# What leaves the shape and meaning of the saved state alone.
CHANGEABLE = (
    *("steps", "threads", "compile", "precision", "trainer*", "logger*"),
    *("eval.*", "checkpoint.*", "log.*", "stop.*", "callbacks.*", "optimizer.weight_decay"),
    *("constraint.limit", "constraint.*_gain", "bonus.coeff", "symmetry.coeff", "teacher"),
    *("env.workers", "env.timeout", "env.restore", "env.path", "measure.level", "measure.beta"),
    *("collector.address", "collector.cpus", "collector.timeout", "collector.max_failures"),
    *(
        f"algo.{pattern}"
        for pattern in (
            *("*learning_rate", "schedule", "*_coeff", "*_clip", "*_lambda", "gamma", "tau"),
            *("steps_per_env", "epochs", "batch_count", "batch_size", "updates"),
            *("clip_ratio", "target_kl", "kl_penalty", "target_every_updates"),
        )
    ),
)


def resume(
    path: str | Path,
    overrides: Sequence[str] = (),
    listeners: Sequence[Listener] = (),
    quiet: bool = False,
    callbacks: Sequence[UserCallback] = (),
) -> Result:
    """Train on from the last checkpoint of the run in `path`, or from its start if it has none.

    `path` may also be one of its checkpoints. `overrides` are like `steps=2e6`. The other arguments
    are those of `train`. Pass the run's `callbacks` again, and each gets its saved state back.
    """
    chosen = Path(path).expanduser()
    is_file = chosen.is_file() and chosen.resolve().parent.name == "checkpoints"
    folder = RunFolder(chosen.resolve().parents[1] if is_file else path)
    if not folder.holds_a_run():
        raise StorageError(f"resume={path}: that is not the folder of a run.")
    with ExitStack() as stack:
        stack.enter_context(folder.locked())
        typed = [key_of(override) for override in overrides]
        checkpoint = starting_point(folder, chosen if is_file else folder.last)
        config = folder.read_config() if checkpoint is None else checkpoint["config"]
        saved = deepcopy(config)
        if "compile" in typed:
            config.pop("compiled_for", None)
        for override in overrides:
            _apply(config, override)
        require_allowed_config(config, env_is_typed="env.id" in typed)
        require_allowed_arguments(config, typed)
        require_allowed_cluster(config, typed)
        run = Run(config, folder, [*typed, *settled(config)], listeners, stack, callbacks)
        if problem := unresolved_tail(run.algorithm):
            if any(key.startswith("measure.") for key in typed):
                raise SettingError(problem)
            log.warning("%s", problem)  # a stored run goes on with the settings that it has
        if checkpoint is None:
            adopt_weights(config, run.algorithm)
        else:
            require_no_edit(folder, saved, typed)
            steps, taken = run.settings.steps, checkpoint["env_steps"]
            if steps != saved["steps"] and steps < taken:
                raise SettingError(f"steps={steps} is fewer than the {taken:,} already taken.")
            run.restore(checkpoint)
            del checkpoint  # unmaps the file
        return run.fit(quiet)


def _apply(config: Config, text: str) -> None:
    try:
        override = OverridesParser.create().parse_override(as_hydra_reads_it(text))
    except HydraException as error:
        raise SettingError(f"Cannot read '{text}': {str(error).splitlines()[0]}") from None
    key = override.key_or_group
    if override.is_sweep_override() or override.is_delete() or key.startswith(("hydra", "tuned")):
        raise SettingError(
            f"{text} cannot be used with resume=, which carries one run on in place."
        )
    value, stored = override.value(), flattened(config)
    if key == "env.id":
        value = current_path(str(value))
    if key.startswith("eval.kwargs.") and key.count(".") == 2:
        config["eval"]["kwargs"][key.split(".")[2]] = value
        return
    if key.startswith("callbacks.") and key.count(".") == 2:
        _, name, setting = key.split(".")
        config.setdefault("callbacks", {}).setdefault(name, {})[setting] = value
        return
    is_choice = isinstance(config.get(key), dict)
    if key not in stored and not is_choice:
        raise unknown_key(key, list(stored))
    if value == stored.get(f"{key}.name" if is_choice else key):
        return
    was_unnamed = key == "env.id" and UNNAMED in str(stored[key])
    if not (was_unnamed or any(fnmatchcase(key, pattern) for pattern in CHANGEABLE)):
        raise SettingError(f"{key} cannot change on resuming: what was saved depends on it.")
    if is_choice:
        if value not in options(key):
            raise SettingError(f"There is no {text}. Choose from: {', '.join(options(key))}.")
        value = option(key, str(value))
    group, _, name = key.rpartition(".")
    (config[group] if group else config)[name] = value
