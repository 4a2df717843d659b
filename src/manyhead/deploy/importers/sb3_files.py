"""What the files of Stable-Baselines3 hold, as plain data and tensors."""

import base64
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from manyhead.batch import Tensors
from manyhead.deploy.importers.inert import Inert, array_of, read_pickle
from manyhead.errors import ManyheadError, SettingError, StorageError

LARGEST_MEMBER = 2**31  # bytes of one file in the archive
NEEDED = ("policy_class", "policy_kwargs", "observation_space", "action_space")


@dataclass(frozen=True)
class Model:
    settings: dict[str, Any]  # the model's attributes; those that are pickled are not decoded
    policy: type[Inert]
    options: dict[str, Any]  # policy_kwargs
    observation_space: spaces.Space
    action_space: spaces.Space
    weights: Tensors


@dataclass(frozen=True)
class Statistics:
    """Of a `VecNormalize`. `moments` has a count, mean and variance by key, or under `obs`."""

    moments: dict[str, list[np.ndarray]]
    epsilon: float
    clip: float


@contextmanager
def _reading(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except ManyheadError:
        raise
    except Exception as error:  # a foreign or damaged file can fail in any way
        cause = str(error).partition("\n")[0]
        raise StorageError(f"{path} is not {what} of Stable-Baselines3: {cause}") from None


def read_model(path: Path) -> Model:
    with _reading(path, "a saved model"), zipfile.ZipFile(path) as archive:
        if any(member.file_size > LARGEST_MEMBER for member in archive.infolist()):
            raise StorageError(f"{path} unpacks to more than {LARGEST_MEMBER / 1e9:.1f} GB.")
        settings = json.loads(archive.read("data"))
        weights = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        policy, options, seen, acted = (_decoded(settings[name]) for name in NEEDED)
        if not (isinstance(policy, type) and policy.module.startswith("stable_baselines3.")):  # type: ignore[attr-defined]
            name = settings["policy_class"].get("__module__", "your own")
            raise SettingError(f"{path}: its policy is from {name}, which cannot be imported.")
        return Model(settings, policy, dict(options), _space(seen), _space(acted), weights)


def read_statistics(path: Path) -> Statistics:
    with _reading(path, "a VecNormalize file"):
        state = read_pickle(path.read_bytes()).state
        running = state["obs_rms"] if state["norm_obs"] else {}
        by_key = running if isinstance(running, dict) else {"obs": running}
        moments = {
            key: [array_of(each.state[name]) for name in ("count", "mean", "var")]
            for key, each in by_key.items()
        }
        return Statistics(moments, float(state["epsilon"]), float(state["clip_obs"]))


def _decoded(value: Any) -> Any:
    is_pickled = isinstance(value, dict) and ":serialized:" in value
    return read_pickle(base64.b64decode(value[":serialized:"])) if is_pickled else value


def _space(saved: Inert) -> spaces.Space:
    state = saved.state
    if saved.name == "Box":
        low, high = array_of(state["low"]), array_of(state["high"])
        return spaces.Box(low, high, dtype=low.dtype.type)
    if saved.name == "Discrete":
        return spaces.Discrete(int(array_of(state["n"])))
    if saved.name == "MultiDiscrete":
        return spaces.MultiDiscrete(array_of(state["nvec"]))
    if saved.name == "MultiBinary":
        return spaces.MultiBinary(array_of(state["n"]).astype(int).tolist())
    if saved.name == "Dict":
        return spaces.Dict([(key, _space(part)) for key, part in state["spaces"].items()])
    raise SettingError(f"A model with a {saved.name} space cannot be imported.")
