"""A trained policy, outside any run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from manyhead.algos.meta.maml import adapted
from manyhead.batch import Tensors
from manyhead.config.build import build_env_maker, build_pieces
from manyhead.config.catalog import Config, for_evaluation
from manyhead.config.trust import require_all_allowed
from manyhead.envs.actions import ActionCodec
from manyhead.envs.agents import completed, is_team
from manyhead.envs.backends.backend import to_numpy
from manyhead.envs.backends.sync import SyncBackend
from manyhead.envs.env import Env
from manyhead.envs.make import EnvMaker
from manyhead.envs.spec import Field, Spec, nest
from manyhead.errors import SettingError, StorageError
from manyhead.pieces.measures import RISK
from manyhead.pieces.policy import Policy
from manyhead.storage.checkpoint import Checkpoint, read_checkpoint
from manyhead.streams import RandomStream

State = dict[str, np.ndarray]
TICK = "tick"
# An actor that reads only this key takes its bare value too: the other keys are privileged.
ONE_KEY = ([("observation",)], [("policy",)])


def load_policy(
    run_or_checkpoint: str | Path,
    risk_level: float | None = None,
    target_return: float | None = None,
) -> "TrainedPolicy":
    """The policy of a checkpoint, or of a run folder's last one. Needs no environment.

    `risk_level` chooses the level (or Wang's β) of a risk-conditioned policy, and `target_return`
    the return that a decision transformer aims at.
    """
    return policy_of(
        read_checkpoint(run_or_checkpoint), run_or_checkpoint, risk_level, target_return
    )


def policy_of(
    checkpoint: Checkpoint,
    path: str | Path,
    risk_level: float | None = None,
    target_return: float | None = None,
) -> "TrainedPolicy":
    config = checkpoint["config"]
    with RandomStream(0, "loading").active():  # leaves the caller's random numbers alone
        policy = Policy(Spec.from_plain(checkpoint["spec"]), build_pieces(config))
    weights = checkpoint["state_dict"].items()
    try:
        policy.load_state_dict(
            {k.removeprefix("policy."): v for k, v in weights if k[:7] == "policy."}
        )
    except RuntimeError as error:
        raise StorageError(f"{path}: its weights do not fit its config: {error}") from None
    if risk_level is not None:
        policy.set_risk_level(risk_level)
    if target_return is not None:
        policy.actor.aim_at(target_return)
    return TrainedPolicy(policy.eval().requires_grad_(False), config)


def load_with_env(path: Path, *asked: float | None) -> tuple["TrainedPolicy", EnvMaker]:
    checkpoint = read_checkpoint(path)
    require_all_allowed(checkpoint["config"])
    trained = policy_of(checkpoint | {"config": for_evaluation(checkpoint["config"])}, path, *asked)
    torch.set_num_threads(1)
    return trained, build_env_maker(trained.config)


def require_same_spaces(trained: Spec, other: Spec, cause: str) -> None:
    """Other physics may change the bounds of a Box observation, which the policy does not read."""

    def form(field: Field) -> Any:
        return (field.name, field.shape) if field.kind == "box" else field

    shown = {field.name: form(field) for field in other.observations}
    needed = trained.actor_fields + trained.masks
    fits = all(shown.get(field.name) == form(field) for field in needed)
    fits &= all(shown.get(f.name, form(f)) == form(f) for f in trained.observations)
    if not fits or trained.actions != other.actions:
        raise SettingError(f"The environment's spaces have changed {cause}.")


class TrainedPolicy:
    """Has the `predict` method of a Stable-Baselines3 model."""

    def __init__(self, policy: Policy, config: Config) -> None:
        self.policy, self.config, self.spec = policy, config, policy.spec
        self.codec = ActionCodec(self.spec)

    def set_risk_level(self, level: float) -> None:
        self.policy.set_risk_level(level)

    def adapt(self, env: gym.Env, steps: int = 1, seed: int = 0) -> "TrainedPolicy":
        """Of algo=maml: a new policy, after inner steps on the task that `env` is set to."""
        settings, wanted = self.config["algo"], self.config["env"]
        if "copies_per_task" not in settings:
            raise SettingError("Only a policy of algo=maml was trained to adapt.")
        boundary = Env(
            SyncBackend(lambda: env, 1),
            self.spec.privileged,
            wanted["action_bounds"],
            wanted["reward_clip"],
        )
        if (boundary.spec.observations, boundary.spec.actions) != (
            self.spec.observations,
            self.spec.actions,
        ):
            raise SettingError(
                "This environment's spaces are not those that the policy was trained on. "
                f"{self.spec.differences(boundary.spec)}"
            )
        return TrainedPolicy(adapted(self.policy, boundary, settings, steps, seed), self.config)

    def require_spaces_of(self, env: Env) -> None:
        try:
            require_same_spaces(self.spec, env.spec, "since this run was saved")
        except SettingError as error:
            raise StorageError(str(error)) from None

    @torch.no_grad()
    def predict(
        self,
        obs: Any,
        state: State | None = None,
        episode_start: Any = None,
        deterministic: bool = True,
        reward: Any = None,
    ) -> tuple[Any, State | None]:
        """The action for a raw observation, or for a batch of them, in the environment's units.

        Pass the returned state back in: it holds memory and exploration's noise, or is None.
        `episode_start` marks the rows whose memory is to be cleared. `reward` is what the last
        action paid: a policy with `net.previous_reward` or `measure=episode_cvar` needs it, and a
        decision transformer uses it in place of its own estimate.
        """
        has_agents = is_team(self.spec) and isinstance(obs, Mapping)
        if not isinstance(obs, Mapping) and [f.path for f in self.spec.actor_fields] in ONE_KEY:
            obs = {self.spec.actor_fields[0].name: obs}
        fields, is_single = self._read(completed(self.spec, obs) if has_agents else obs)
        count = len(next(iter(fields.values())))
        first = torch.tensor(
            np.broadcast_to(False if episode_start is None else episode_start, count)
        )
        if not ((first == 0) | (first == 1)).all():
            raise SettingError(
                "episode_start must be true or false. Pass a reward by its name: reward=REWARD."
            )
        first = first.bool()
        held = self.policy.initial(count)
        held |= {name: torch.tensor(state[name]) for name in held if state and name in state}
        if any(len(tensor) != count for tensor in held.values()):
            raise SettingError(f"The state is not that of a batch of {count} observations.")
        if reward is not None and state:  # without a state, it is left over from another episode
            paid = np.array(reward, np.float32).ravel()
            if len(paid) not in (1, count) or not np.isfinite(paid).all():
                raise SettingError("reward must be one finite number for each observation.")
            held |= self.policy.rewarded(held, paid)
        elif self.policy.needs_reward and state and not first.all():
            raise SettingError(
                "This policy reads rewards (net.previous_reward or measure=episode_cvar). After an "
                "episode's first step, call predict(..., reward=REWARD) with what the last action "
                "paid."
            )
        tick = int(state[TICK]) if state else 0
        if not deterministic:
            held |= self.policy.exploration.renew(held, first, tick)
        action, _, changes = self.policy.act(
            fields, first, held, "best" if deterministic else "explore"
        )
        decoded = {name: part.numpy() for name, part in self.codec(action).items()}
        if is_single:
            decoded = {name: part[0] for name, part in decoded.items()}
        kept = {name: tensor.numpy() for name, tensor in (held | changes).items() if name != RISK}
        tick += not deterministic
        actions = nest(self.spec.actions, decoded)
        if has_agents:
            actions = {agent: actions[str(agent)] for agent in obs if str(agent) in actions}
        return actions, kept | {TICK: np.array(tick)} if kept else None

    def _read(self, obs: Any) -> tuple[Tensors, bool]:
        """The fields that the actor needs, each with a batch axis, and whether they had none."""
        fields, batches = {}, set()
        for field in self.spec.actor_fields + self.spec.masks:
            value = _value_of(field, obs)
            batch = value.shape[: value.ndim - len(field.shape)]
            if len(batch) > 1 or value.shape != batch + field.shape:
                raise SettingError(
                    f"Observation '{field.name}' has shape {value.shape}; the policy takes "
                    f"{field.shape}, or a batch of those."
                )
            if field.kind == "discrete" and field not in self.spec.masks:
                _require_option(field, value)
            batches.add(batch)
            fields[field.name] = torch.from_numpy(
                value.astype(field.storage).reshape(-1, *field.shape)
            )
        if len(batches) > 1:
            raise SettingError("The keys of the observation have different batch sizes.")
        return fields, batches == {()}


def _require_option(field: Field, value: np.ndarray) -> None:
    """Any other value would be encoded as none of the options, without a word."""
    rows = value.reshape(-1, field.size).astype(float)
    if (is_wrong := (rows < field.low) | (rows > field.high) | (rows != rows.round())).any():
        row, column = np.argwhere(is_wrong)[0]
        raise SettingError(
            f"Observation '{field.name}' holds {rows[row, column]:g}, but it takes the whole "
            f"numbers from {field.low[column]:g} to {field.high[column]:g}."
        )


def _value_of(field: Field, obs: Any) -> np.ndarray:
    if isinstance(obs, Mapping) and not field.path:
        raise SettingError("The observation is a dict, but the policy was trained on an array.")
    try:
        value = to_numpy(field.pick(obs))
    except (KeyError, IndexError, TypeError):
        raise SettingError(f"The observation lacks '{field.name}'.") from None
    if not np.isfinite(value).all():
        raise SettingError(f"Observation '{field.name}' holds NaN or infinity.")
    return value
