"""The one table of released import paths and names that have since changed.

Old paths keep working in imports, in `_target_`s and in environment ids. All are below `manyhead.`.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

PACKAGE = "manyhead."
TableRows = dict[int, dict[str, str]]  # a released type that nothing uses any more
MOVED = {
    "algos.games.member": "algos.games.league_agent",
    "collect.crew": "collect.distributed.pool",
    "collect.logs": "datasets.reading",
    "collect.ranks": "collect.distributed.ranks",
    "collect.ray_crew": "collect.distributed.ray_pool",
    "collect.ray_session": "collect.distributed.ray_session",
    "collect.recording": "datasets.recording",
    "collect.scripts": "datasets.scripts",
    "collect.search": "collect.mcts",
    "collect.team": "collect.group",
    "collect.wire": "collect.distributed.wire",
    "envs.absent": "datasets.spaces_only",
    "envs.atari": "envs.backends.atari",
    "envs.backend": "envs.backends.backend",
    "envs.bandits": "envs.toy.bandits",
    "envs.catch": "envs.toy.catch",
    "envs.classic": "envs.toy.classic",
    "envs.copies": "envs.backends.sync",
    "envs.minari_io": "datasets.minari_io",
    "envs.minatar": "envs.adapters.minatar",
    "envs.pool": "envs.adapters.envpool",
    "envs.recall": "envs.toy.recall",
    "envs.risky": "envs.toy.risky",
    "envs.slate": "envs.toy.slate",
    "envs.table": "envs.adapters.table",
    "envs.tasks": "envs.toy.tasks",
    "envs.team": "envs.adapters.pettingzoo",
    "envs.two_step": "envs.toy.two_step",
    "envs.vector": "envs.backends.vector",
    "envs.workers": "envs.backends.subprocesses",
    "ops.adam": "optim.adam",
    "ops.graph": "graphs.graph",
    "ops.lowering": "graphs.lowering",
    "ops.moments": "nets.moments",
    "ops.plain": "plain",
    "ops.rewrites": "graphs.rewrites",
    "ops.ridge": "nets.ridge",
    "ops.streams": "streams",
    "pieces.kit": "pieces.components",
    "pieces.observer": "pieces.normalization",
    "run.border": "config.importers.border",
    "run.build": "config.build",
    "run.catalog": "config.catalog",
    "run.checkpoint": "storage.checkpoint",
    "run.compose": "config.compose",
    "run.curve": "storage.curve",
    "run.datasets": "config.datasets",
    "run.deploy": "deploy.policy",
    "run.export": "deploy.export",
    "run.fits": "config.fits",
    "run.folder": "storage.folder",
    "run.metrics": "storage.metrics",
    "run.monitor": "run.callbacks.standard",
    "run.playing": "deploy.players",
    "run.presets": "config.presets",
    "run.progress": "run.callbacks.progress",
    "run.settings": "config.settings",
    "run.showing": "run.callbacks.media",
    "run.signals": "run.callbacks.stopping",
    "run.targets": "config.trust",
    "run.uci": "deploy.uci",
    "run.validation": "validation",
    "run.video": "deploy.video",
}
# By the module's present name: its released names that are now defined elsewhere, or renamed.
RENAMED = {
    "algos.algorithm": {"Role": "algos.task.Role"},
    "storage.metrics": {"EpisodeMeans": "algos.lightning.metrics.EpisodeMeans"},
    "run.callbacks.standard": {
        "Monitor": "run.callbacks.standard.StandardCallbacks",
        "AtomicCheckpointIO": "run.checkpoint_io.AtomicCheckpointIO",
    },
    "storage.folder": {"writing": "files.writing"},
    "algos.games.league_agent": {"Member": "algos.games.league_agent.LeagueAgent"},
    "algos.off_policy.sac": {
        "DISCRETE_ENTROPY_SHARE": "algos.off_policy.sac.DISCRETE_ENTROPY_FRACTION"
    },
    "buffers.ring": {"Layout": "buffers.ring.Columns"},
    "cli.arguments": {"share": "cli.arguments.fraction"},
    "collect.distributed.pool": {
        "Crew": "collect.distributed.pool.WorkerPool",
        "InlineCrew": "collect.distributed.pool.InlinePool",
    },
    "collect.distributed.ray_pool": {"RayCrew": "collect.distributed.ray_pool.RayPool"},
    "collect.group": {"Member": "collect.group.Replica", "Team": "collect.group.WorkerGroup"},
    "collect.mcts": {"Search": "collect.mcts.TreeSearch"},
    "config.datasets": {"ABSENT": "config.datasets.SPACES_ONLY"},
    "datasets.recording": {"Player": "datasets.recording.Controller"},
    "datasets.spaces_only": {
        "AbsentMaker": "datasets.spaces_only.SpacesOnlyMaker",
        "Absent": "datasets.spaces_only.SpacesOnly",
    },
    "envs.adapters.envpool": {"Pool": "envs.adapters.envpool.EnvPool"},
    "envs.backends.subprocesses": {"Workers": "envs.backends.subprocesses.SubprocessBackend"},
    "envs.backends.sync": {"Copies": "envs.backends.sync.SyncBackend"},
    "envs.backends.vector": {"Vector": "envs.backends.vector.VectorBackend"},
    "envs.adapters.table": {"Rows": "aliases.TableRows"},
    "errors": {"TeamError": "errors.WorkerError"},
    "graphs.graph": {"Layout": "graphs.graph.Structure"},
    "graphs.rewrites": {"LEAST_HALVED_PRODUCTS": "graphs.rewrites.LEAST_BFLOAT16_PRODUCTS"},
    "nets.items": {"ItemReader": "nets.items.ItemExtractor"},
    "nets.net": {
        "Reader": "nets.net.FeatureExtractor",
        "RecurrentReader": "nets.net.RecurrentExtractor",
    },
    "pieces.critics": {
        "QuantileCritic": "pieces.quantile_critics.QuantileCritic",
        "ImplicitCritic": "pieces.quantile_critics.ImplicitCritic",
        "QuantileLoss": "pieces.quantile_critics.QuantileLoss",
        "Taus": "pieces.quantile_critics.Taus",
        "CategoricalCritic": "pieces.categorical_critic.CategoricalCritic",
    },
    "pieces.normalization": {"Observer": "pieces.normalization.ObservationNormalizer"},
    "pieces.teams": {
        "GroupReader": "pieces.teams.GroupExtractor",
        "TeamReader": "pieces.teams.TeamExtractor",
    },
    "report.groups": {"Task": "report.groups.RunGroups"},
    "run.callbacks.media": {"Showing": "run.callbacks.media.MediaLogging"},
    "search.settings": {"Search": "search.settings.SearchSettings"},
}


def current_path(path: str) -> str:
    """A released `module`, `module.Name` or `module:Name`, as it is spelled today."""
    if not path.startswith(PACKAGE):
        return path
    inner = path.removeprefix(PACKAGE)
    if inner in MOVED:
        return PACKAGE + MOVED[inner]
    module, separator, name = inner.rpartition(":" if ":" in inner else ".")
    module = MOVED.get(module, module)
    if name in RENAMED.get(module, {}):
        module, _, name = RENAMED[module][name].rpartition(".")
    return f"{PACKAGE}{module}{separator}{name}"


def _released_name(module: str, name: str) -> Any:
    if name not in RENAMED[module]:
        raise AttributeError(f"module '{PACKAGE}{module}' has no attribute {name!r}")
    home, _, present = RENAMED[module][name].rpartition(".")
    return getattr(import_module(PACKAGE + home), present)


class _MovedLoader(Loader):
    """Makes the old path a second name of the present module."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(current_path(module.__name__))


class _RenamedLoader(SourceFileLoader):
    """Loads a module as usual, and lets it answer to its released names."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_released_name, self.name.removeprefix(PACKAGE))
        super().exec_module(module)


class AliasFinder:
    """An entry of `sys.meta_path` that answers only for the modules in the two tables."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        inner = name.removeprefix(PACKAGE) if name.startswith(PACKAGE) else None
        if inner in MOVED:
            return ModuleSpec(name, _MovedLoader())
        if inner in RENAMED and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _RenamedLoader(name, spec.origin)
            return spec
        return None
