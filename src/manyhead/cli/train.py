"""Train an agent.

usage: manyhead train [OVERRIDE ...]        (or: python train.py [OVERRIDE ...])

  algo=dppo env=pendulum                    choose from the groups that `manyhead list` shows
  algo=dppo measure=cvar measure.level=0.1  care about the worst tenth of returns
  algo=ppo env=gym env.id=module:Class      train on your own environment
  seed=1 steps=1e6 algo.gamma=0.98          set any key
  tuned=none                                turn off the preset for this algorithm and environment
  resume=outputs/RUN [steps=2e6]            carry a run on, or extend it
  -m algo=ppo,dppo seed=0,1,2               run every combination
  -m search=dppo search.trials=30           search with Optuna
  --cfg job                                 print every key with its value, and do not train
  --config-dir DIR                          add your own configs
  --allow PACKAGE                           trust code that a config names
  --hydra-help                              show Hydra's other flags
"""

import gc
import os
import shlex
import sys
from contextlib import nullcontext, suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

from manyhead.errors import ManyheadError, SettingError


class Refused(BaseException):
    """Carries a job's error past Hydra, which would add a line of its own to an Exception."""


def main(arguments: list[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(__doc__)
    elif paths := [
        item.removeprefix("resume=") for item in arguments if item.startswith("resume=")
    ]:
        _resume(paths[-1], [item for item in arguments if not item.startswith("resume=")])
    else:
        _run_hydra(arguments)


def _resume(path: str, overrides: list[str]) -> None:
    for flag in (item for item in overrides if item.startswith("-")):
        raise SettingError(
            f"{flag} cannot be used with resume=, which carries one run on in place."
        )
    _import_training()
    from manyhead.run.resuming import resume

    is_quoted = len(path) > 1 and path[0] == path[-1] and path[0] in "'\""  # as Hydra would want
    folder = Path(path[1:-1] if is_quoted else path)
    overrides = [item for item in overrides if item != f"hydra.run.dir={path}"]
    _summarize(
        resume(folder, overrides), folder.resolve().parents[1] if folder.is_file() else folder
    )


def _run_hydra(arguments: list[str]) -> None:
    import hydra
    from hydra.core.plugins import Plugins
    from hydra.errors import HydraException

    from manyhead.collect.distributed.ray_session import offline_ray
    from manyhead.config.catalog import CONF
    from manyhead.config.compose import (
        as_hydra_reads_it,
        explained,
        with_implied_env,
    )
    from manyhead.config.trust import listed
    from manyhead.config.yaml_files import checked_reading, require_new_names
    from manyhead.search.plugin import SearchSweeper

    arguments = [as_hydra_reads_it(argument) for argument in with_implied_env(arguments)]
    words = [
        word for item in arguments for word in (item.split("=", 1) if item[:1] == "-" else [item])
    ]
    for _, folder in (pair for pair in pairwise(words) if pair[0] in ("--config-dir", "-cd")):
        require_new_names(Path(folder))
    starts_ray = "hydra/launcher=ray" in arguments and "init.address=" not in " ".join(arguments)
    if starts_ray:
        arguments += [
            "hydra.launcher.ray.init.address=local",
            "++hydra.launcher.ray.init.include_dashboard=false",
        ]
    whitelist = ["manyhead.search.plugin.SearchSweeper", *(f"{package}.*" for package in listed())]
    Plugins.instance().register(SearchSweeper)
    callers, sys.argv = sys.argv, [*sys.argv[:1], *arguments]  # Hydra reads only these
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach us, not Hydra's own printing
    try:
        with checked_reading(), offline_ray() if starts_ray else nullcontext():
            hydra.main(str(CONF), "train", execution_whitelist=whitelist)(job)()
    except Refused as refused:
        raise refused.args[0] from None
    except HydraException as error:
        raise explained(error, [item for item in arguments if "=" in item]) from None
    finally:
        sys.argv = callers


def job(composed: Any) -> float | None:
    """One job of Hydra's: a run, or a trial of a search."""
    from hydra.core.hydra_config import HydraConfig

    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    try:
        return _job(composed, hydra, folder)
    except ManyheadError as error:
        if hydra.mode and hydra.mode.name == "MULTIRUN":
            raise  # Hydra goes on with the other jobs, and then says which failed
        raise Refused(error) from None
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; a refused run leaves it empty


def _job(composed: Any, hydra: Any, folder: Path) -> float | None:
    from manyhead.config import trust
    from manyhead.config.catalog import TYPED
    from manyhead.config.compose import drop_swapped_preset_keys, key_of, plain, require_preset

    config, typed = plain(composed), [key_of(override) for override in hydra.overrides.task]
    config.pop(TYPED, None)  # a file may be a stranger's, so it cannot say what the user typed
    if trust.ALLOW in hydra.job.env_set:
        raise SettingError(f"A config cannot set {trust.ALLOW}. Set it yourself, or add --allow.")
    if "algo" not in config or "env" not in config:
        raise SettingError(
            f"{hydra.job.config_name} is no whole config. Add: defaults: [train, _self_]"
        )
    if "tuned" in typed:
        require_preset(hydra.runtime.choices["tuned"], hydra.runtime.config_sources)
    is_ours = hydra.job.config_name == "train"  # another primary config may be a stranger's
    if is_ours:
        drop_swapped_preset_keys(config, hydra.overrides.task)
    trust.require_allowed_config(config, "env.id" in typed or is_ours)
    if not is_ours:
        trust.require_allowed_arguments(config, typed)
        trust.require_allowed_cluster(config, typed)
    if hydra.mode.name == "MULTIRUN" and config.get("logger", {}).get("group", "") is None:
        config["logger"]["group"] = Path(hydra.sweep.dir).resolve().name
    _import_training()
    if search := config.pop("search", None):
        if search["trial"] is None:
            raise SettingError("search= runs many trials, so it needs -m: manyhead train -m ...")
        from manyhead.search.trial import run_trial

        run_trial(config, search | {"storage": hydra.sweeper.storage}, folder, typed)
        return None
    from manyhead.run.repeating import train_or_finish

    result = train_or_finish(config, folder, typed, is_one_of_many := hydra.mode.name == "MULTIRUN")
    _summarize(result, folder)
    if is_one_of_many and result.get("signal"):  # it came in the last iteration
        sys.exit(128 + result["signal"])
    return result["return_mean"]


def _import_training() -> None:
    """Collecting garbage among the objects that torch and Lightning define takes over a second."""
    if "torch" not in sys.modules:
        gc.disable()
        import_module("manyhead.run.training")
        gc.freeze()
        gc.enable()


def _summarize(result: dict[str, Any], folder: Path) -> None:
    from manyhead.config import trust
    from manyhead.storage.folder import RunFolder

    with suppress(ValueError):
        folder = folder.relative_to(Path.cwd())
    status, steps, seconds = result["status"].capitalize(), result["env_steps"], result["seconds"]
    print(f"{status}: {steps:,} steps in {seconds:.1f} s.")
    if result["returns"]:
        print(
            f"Return {result['return_mean']:.6g} ± {result['return_std']:.3g} (mean ± standard "
            f"deviation) over {len(result['returns'])} evaluation episodes."
        )
    if "score" in result:
        print(
            f"Score by the risk measure {result['score']:.6g} ± {result['score_error']:.3g} "
            "(standard error)."
        )
    for warning in result.get("warnings", ()):
        print(f"Warning: {warning}")
    allow = trust.allow_option(RunFolder(folder).read_config())
    if allow and result["status"] == "finished":
        print("Evaluate it with:", shlex.join(["manyhead", "eval", str(folder), *allow]))
    print(f"Run folder: {folder}", flush=True)
    if result["status"] == "interrupted":
        print("Carry on with:", shlex.join(["manyhead", "train", f"resume={folder}", *allow]))
        sys.exit(128 + result["signal"] if result["signal"] else 0)  # stop.minutes is no failure
