"""Border's YAML files as overrides of ours."""

import math
from pathlib import Path
from typing import Any

from manyhead.config.catalog import Config
from manyhead.config.yaml_files import read_checked
from manyhead.errors import SettingError

FILES = ("agent.yaml", "replay_buffer.yaml", "trainer.yaml")
NEVER = 2**63  # Border writes the largest integer for a period that is off
# Where today's files have a key, the older schema had these.
OLDER_KEYS = ("opt_interval_counter", "n_episodes_per_eval", "replay_buffer_capacity")
TAUS = {f"Uniform{n}": (n, "uniform") for n in (8, 10, 32, 64)}
TAUS |= {"Const10": (10, "midpoints"), "Const32": (32, "midpoints"), "Median": (1, "midpoints")}


class Source:
    """One file's values by dotted key. Whatever is never taken is reported as ignored."""

    def __init__(self, name: str = "", values: Config | None = None) -> None:
        self.name, self.values, self.taken = name, values or {}, set[str]()

    def peek(self, key: str) -> Any:
        node: Any = self.values
        for part in key.split("."):
            node = node.get(part) if isinstance(node, dict) else None
        return node

    def take(self, key: str, default: Any = None) -> Any:
        self.taken.add(key)
        value = self.peek(key)
        return default if value is None else value

    def number(self, key: str, default: float | None = None) -> Any:
        return self.as_number(key, self.take(key, default))

    def as_number(self, key: str, value: Any) -> Any:
        if type(value) is int:
            return value
        try:
            return float(f"{float(value):.7g}")  # Border prints 32-bit floats widened
        except (TypeError, ValueError):
            raise SettingError(f"{self.name}: {key} must be a number, not {value}.") from None

    def choice(self, key: str, table: Config, default: str) -> Any:
        value = self.take(key, default)
        if not isinstance(value, str) or value not in table:
            raise SettingError(f"{self.name}: {key} is {value}; known are {', '.join(table)}.")
        return table[value]

    def ignored(self, node: Any = None, prefix: str = "") -> list[str]:
        found = []
        for key, value in (self.values if node is None else node).items():
            if f"{prefix}{key}" in self.taken:
                continue
            is_branch = isinstance(value, dict)
            found += (
                self.ignored(value, f"{prefix}{key}.")
                if is_branch
                else [f"{self.name}: {prefix}{key}"]
            )
        return found


def read_sources(path: Path) -> dict[str, Source]:
    """By role. A single file's role is told from its keys, whatever it is called."""
    files = [path / name for name in FILES if (path / name).is_file()] if path.is_dir() else [path]
    if not files:
        raise SettingError(f"{path} holds none of {', '.join(FILES)}.")
    sources = {}
    for file in files:
        values = read_checked(file)
        keys = set(values) if isinstance(values, dict) else set()
        is_agent = bool(keys & {"batch_size", "model_config", "actor_config", "explorer"})
        older = [key for key in (*OLDER_KEYS, "opt_interval" * is_agent) if key in keys]
        if older and not (older == ["replay_buffer_capacity"] and "actor_config" in keys):
            raise SettingError(
                f"{file} is in Border's older schema (it has {', '.join(older)}), which is not "
                "supported. Write it again with a Border that has replay_buffer.yaml."
            )
        if not values and file.name in FILES:
            if not path.is_dir():
                raise SettingError(f"{file} holds no settings.")
            continue
        is_trainer = bool(keys & {"max_opts", "max_train_steps"})
        roles = {"agent": is_agent, "buffer": "capacity" in keys, "trainer": is_trainer}
        if not any(roles.values()):
            raise SettingError(f"{file} is none of Border's {', '.join(FILES)}.")
        sources[max(roles, key=roles.__getitem__)] = Source(file.name, values)
    if not sources:
        raise SettingError(f"The files in {path} hold no settings.")
    return sources


def translate(sources: dict[str, Source]) -> Config:
    """Values by our dotted keys; a key with no dot that names a group is a choice of piece."""
    agent, trainer = sources.get("agent"), sources.get("trainer", Source())
    interval = trainer.number("opt_interval", 1)  # environment steps for each optimiser step
    ours: Config = {
        "algo": "iqn",
        "env": "seaquest",
        "env.count": 1,
        "algo.steps_per_env": interval,
    }
    if agent is not None:
        ours |= _replay_agent(agent)
        ours |= _sac(agent) if "actor_config" in agent.values else _q_learning(agent)
    if "buffer" in sources:
        ours |= _buffer(sources["buffer"], interval / ours.get("algo.updates", 1))
    if "trainer" in sources:
        # Border's asynchronous trainer counts its optimiser steps under another name.
        key = "max_opts" if "max_opts" in trainer.values else "max_train_steps"
        if 0 < (opts := trainer.number(key)) < NEVER:
            ours["steps"] = opts * interval + ours.get("algo.warmup", 0)
        for theirs, section in (("eval", "eval"), ("record", "log"), ("save", "checkpoint")):
            every = trainer.number(f"{theirs}_interval", 0)
            ours[f"{section}.every"] = every * interval if every < NEVER else 0
    return ours


def _replay_agent(agent: Source) -> Config:
    return {
        "algo.updates": agent.number("n_updates_per_opt", 1),
        "algo.warmup": agent.number("min_transitions_warmup", 1),
        "algo.warmup_actions": "policy",
        "algo.batch_size": agent.number("batch_size", 1),
        "algo.tau": agent.number("tau", 0.005),
        "algo.schedule": "fixed",
        "algo.gradient_clip": None,
        "algo.n_step": 1,
        "algo.reward_scale": 1.0,
        "net.normalize": False,
    }


def _rate(agent: Source, key: str) -> float:
    optimizer = "AdamEps" if agent.peek(f"{key}.opt_config.AdamEps") else "Adam"
    return agent.number(f"{key}.opt_config.{optimizer}.lr")


def _sac(agent: Source) -> Config:
    ours = {
        "algo": "sac",
        "env": "pendulum",
        "algo.learning_rate": _rate(agent, "actor_config"),
        "algo.critic_learning_rate": _rate(agent, "critic_config"),
        "algo.gamma": agent.number("gamma", 0.99),
        "algo.reward_scale": agent.number("reward_scale", 1.0),
        "algo.critic_count": agent.number("n_critics", 1),
        "algo.learn_entropy_coeff": False,
        "actor.hidden": agent.take("actor_config.pi_config.units", [64, 64]),
        "critic.hidden": agent.take("critic_config.q_config.units", [64, 64]),
        "critic.loss": agent.choice(
            "critic_loss", {"MSE": "mse", "Mse": "mse", "SmoothL1": "smooth_l1"}, "MSE"
        ),
        "exploration.tanh_epsilon": agent.number("epsilon", 1e-4),
        "exploration.min_log_std": agent.number("min_lstd", -20),
        "exploration.max_log_std": agent.number("max_lstd", 2),
    }
    if agent.peek("seed") is not None:
        ours["seed"] = agent.number("seed")
    if (auto := agent.take("ent_coef_mode.Auto")) is None:
        return ours | {"algo.entropy_coeff": agent.number("ent_coef_mode.Fix", 1.0)}
    if not (isinstance(auto, list) and len(auto) == 2):
        raise SettingError(f"{agent.name}: ent_coef_mode.Auto must be [target entropy, rate].")
    target, rate = (agent.as_number("ent_coef_mode.Auto", value) for value in auto)
    learned = {"algo.target_entropy": target, "algo.entropy_learning_rate": rate}
    return ours | learned | {"algo.entropy_coeff": 1.0, "algo.learn_entropy_coeff": True}


def _q_learning(agent: Source) -> Config:
    is_iqn = "sample_percents_pred" in agent.values or agent.peek("model_config.m_config")
    syncs = agent.number("soft_update_interval", 1) * agent.number("n_updates_per_opt", 1)
    ours = {
        "algo.learning_rate": _rate(agent, "model_config"),
        "algo.adam_epsilon": agent.number("model_config.opt_config.AdamEps.eps", 1e-8),
        "algo.gamma": agent.number("discount_factor", 0.99),
        "algo.target_every_updates": syncs,
    }
    ours |= _iqn(agent) if is_iqn else _dqn(agent)
    explorer = agent.peek("explorer")
    if explorer == "Softmax" or (isinstance(explorer, dict) and "Softmax" in explorer):
        agent.take("explorer")
        return ours | {"exploration": "softmax"}
    if is_iqn:
        ours["exploration.max_hold"] = 1
    return ours | {
        "exploration.start": agent.number("explorer.EpsilonGreedy.eps_start", 1.0),
        "exploration.end": agent.number("explorer.EpsilonGreedy.eps_final", 0.02),
        "exploration.decay_steps": agent.number("explorer.EpsilonGreedy.final_step", 100_000),
    }


def _dqn(agent: Source) -> Config:
    losses = {"MSE": "mse", "Mse": "mse", "SmoothL1": "smooth_l1"}
    return _screen(agent, "q_config") | {
        "algo": "simple_q",
        "algo.double_q": agent.take("double_dqn", False),
        "critic.hidden": agent.take("model_config.q_config.units", [512]),
        "critic.loss": agent.choice("critic_loss", losses, "SmoothL1"),
    }


def _iqn(agent: Source) -> Config:
    is_atari = agent.peek("model_config.f_config.n_stack") is not None
    features = []
    if not is_atari:
        features = [
            *agent.take("model_config.f_config.units", []),
            agent.number("model_config.feature_dim"),
        ]
    elif not agent.take("model_config.f_config.skip_linear", True):
        features = [512, agent.number("model_config.feature_dim")]
    ours = _screen(agent, "f_config") | {
        "critic.hidden": [*features, *agent.take("model_config.m_config.units", [])],
        "critic.feature_layers": len(features),
        "critic.loss": "huber",
        "critic.dueling": False,
        "algo.double_q": False,
        "critic.cosine_count": agent.number("model_config.embed_dim", 64),
    }
    for theirs, count, taus, default in (
        ("pred", "quantile_count", "taus", "Uniform64"),
        ("tgt", "target_count", "target_taus", "Uniform64"),
        ("act", "acting_count", "acting_taus", "Uniform32"),
    ):
        ours[f"critic.{count}"], ours[f"critic.{taus}"] = agent.choice(
            f"sample_percents_{theirs}", TAUS, default
        )
    return ours


def _screen(agent: Source, network: str) -> Config:
    frames = agent.take(f"model_config.{network}.n_stack")
    if frames is None:
        return {"env": "cartpole"}
    return {} if frames == 4 else {"env.stacked_frames": frames}  # 4 comes with every Atari game


def _buffer(buffer: Source, steps_an_update: float) -> Config:
    ours = {"buffer": "uniform", "buffer.capacity": buffer.number("capacity")}
    if buffer.peek("per_config") is None:
        buffer.take("per_config")
        return ours
    updates = buffer.number("per_config.n_opts_final", 500_000)  # β moves with each priority update
    return ours | {
        "buffer": "prioritized",
        "buffer.alpha": buffer.number("per_config.alpha", 0.6),
        "buffer.beta": buffer.number("per_config.beta_0", 0.4),
        "buffer.final_beta": buffer.number("per_config.beta_final", 1.0),
        "buffer.anneal_steps": math.ceil(updates * steps_an_update),
        "buffer.normalize": buffer.choice(
            "per_config.normalize", {"All": "all", "Batch": "batch"}, "All"
        ),
    }
