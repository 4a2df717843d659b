"""A Stable-Baselines3 model as the settings and weights of one of our policies."""

import re
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from manyhead.deploy.importers.sb3_files import Model, Statistics
from manyhead.envs.actions import ActionCodec
from manyhead.envs.spec import Field, Spec
from manyhead.errors import SettingError
from manyhead.pieces.policy import Policy

ACTIVATIONS = {"ReLU": "relu", "Tanh": "tanh", "ELU": "elu", "SiLU": "silu"}
EXTRACTORS = ("FlattenExtractor", "CombinedExtractor", "NatureCNN")
# By our algorithm: the prefixes of the actor's features, of its layers, and of its output layer.
ON_POLICY = ("pi_features_extractor", "mlp_extractor.policy_net", "action_net")
SEQUENTIAL = ("actor.features_extractor", "actor.mu")
PREFIXES = {
    "ppo": ON_POLICY,
    "a2c": ON_POLICY,
    "sac": ("actor.features_extractor", "actor.latent_pi", "actor.mu"),
    "td3": SEQUENTIAL,
    "ddpg": SEQUENTIAL,
    "simple_q": ("q_net.features_extractor", "q_net.q_net"),
}
Layer = tuple[Tensor, Tensor]  # weight and bias


class Translation:
    """Refuses, by name, what it cannot reproduce."""

    def __init__(self, model: Model, statistics: Statistics | None) -> None:
        self.model, self.algo = model, _algorithm_of(model)
        self.statistics = statistics if statistics and statistics.moments else None
        self.is_on_policy, options = PREFIXES[self.algo] is ON_POLICY, model.options
        if _name_of(options.get("features_extractor_class"), EXTRACTORS[0]) not in EXTRACTORS:
            raise _refusal(f"the feature extractor {_name_of(options['features_extractor_class'])}")
        if not options.get("normalize_images", True):
            raise _refusal("normalize_images=False")
        features, *prefixes = PREFIXES[self.algo]
        if not any(key.startswith(features) for key in model.weights):
            features = features.removeprefix("pi_")  # as versions before 1.7 call it
        if any(key.startswith(f"{features}.extractors") for key in model.weights):
            raise _refusal("an image inside a Dict")
        self.convolutions, dense = (
            self._layers(f"{features}.{part}") for part in ("cnn", "linear")
        )
        self.layers = [layer for prefix in prefixes for layer in self._layers(prefix)]
        name = _name_of(options.get("activation_fn"), "Tanh" if self.is_on_policy else "ReLU")
        name = "ReLU" if dense and len(self.layers) == 1 else name
        if name not in ACTIVATIONS or dense and name != "ReLU":
            raise _refusal(f"the activation {name}" + " after convolutions" * bool(dense))
        self.activation, self.layers = ACTIVATIONS[name], dense + self.layers
        self.uses_gsde = bool(model.settings.get("use_sde"))

    def _layers(self, prefix: str) -> list[Layer]:
        weights, pattern = self.model.weights, rf"{re.escape(prefix)}(\.\d+)?\.weight"
        keys = [key.removesuffix("weight") for key in weights if re.fullmatch(pattern, key)]
        return [(weights[f"{key}weight"].double(), weights[f"{key}bias"].double()) for key in keys]

    def overrides(self) -> list[str]:
        options, piece = self.model.options, "critic" if self.algo == "simple_q" else "actor"
        hidden = ",".join(str(len(bias)) for _, bias in self.layers[:-1])
        values = {"algo": self.algo, "tuned": "none", "net.normalize": bool(self.statistics)}
        values |= {f"{piece}.hidden": f"[{hidden}]", f"{piece}.activation": self.activation}
        values |= {"algo.gamma": self.model.settings["gamma"]}
        values |= {} if self.is_on_policy else {"buffer.capacity": 10_000}
        values |= {"+net.clip": self.statistics.clip} if self.statistics else {}
        if self.uses_gsde:
            values |= {"exploration": "gsde", "exploration.expln": options.get("use_expln", False)}
            if self.is_on_policy:
                values["exploration.squash"] = options.get("squash_output", False)
            else:
                values["exploration.clip_mean"] = options.get("clip_mean", 2.0) or "null"
        return [f"{key}={value}" for key, value in values.items()]

    @torch.no_grad()
    def fill(self, policy: Policy) -> None:
        """Give `policy`, which was built with `overrides`, the model's weights."""
        spec, layers = policy.spec, list(self.layers)
        self._require_spaces(spec)
        if not self.convolutions:
            layers[0] = (
                _in_our_order(layers[0][0], spec, self.model.observation_space),
                layers[0][1],
            )
        scale = torch.ones(spec.continuous_size)
        if self.is_on_policy and spec.continuous_size and not policy.exploration.squash:
            # Its mean is in the environment's units, and ours runs from -1 to 1.
            decoder: Any = ActionCodec(spec).decoders[0]
            (weight, bias), scale = layers[-1], torch.where(decoder.scale > 0, decoder.scale, 1)
            layers[-1] = weight / scale.unsqueeze(-1), (bias - decoder.offset) / scale
        elif isinstance(self.model.action_space, spaces.MultiBinary):  # one logit becomes two
            weight, bias = (torch.stack([0 * part, part], 1).flatten(0, 1) for part in layers[-1])
            layers[-1] = weight, bias
        ours = [m for m in policy.actor.modules() if isinstance(m, nn.Conv2d | nn.Linear)]
        theirs = self.convolutions + layers
        if [layer.weight.shape for layer in ours] != [weight.shape for weight, _ in theirs]:
            raise _refusal("layers of these shapes")
        for layer, (weight, bias) in zip(ours, theirs, strict=True):
            layer.load_state_dict({"weight": weight, "bias": bias})
        self._fill_noise(policy.exploration, scale)
        self._fill_statistics(policy)

    def _fill_noise(self, exploration: Any, scale: Tensor) -> None:
        log_std = self.model.weights.get("log_std", self.model.weights.get("actor.log_std"))
        if log_std is not None and self.uses_gsde:
            exploration.log_std.copy_(log_std - scale.log())
        elif log_std is not None:
            exploration.change.copy_(log_std - scale.log() - exploration.start)
        for weight, bias in self._layers("actor.log_std"):
            exploration.head.load_state_dict({"weight": weight, "bias": bias - exploration.start})

    def _fill_statistics(self, policy: Policy) -> None:
        if self.statistics is None:
            return
        moments, observer = self.statistics.moments, policy.observer
        if moments.keys() != set(observer.names):
            raise _refusal("VecNormalize on images, on some keys only, or of another environment")
        for name, normalizer in zip(observer.names, observer.normalizers, strict=True):
            count, mean, variance = map(torch.tensor, moments[name])
            if mean.shape != normalizer.mean.shape:
                raise SettingError(
                    f"--normalizer is for observations of shape {tuple(mean.shape)}."
                )
            gain = (variance + self.statistics.epsilon).rsqrt()
            state = {
                "count": count,
                "mean": mean,
                "variance": variance,
                "shift": mean,
                "gain": gain,
            }
            normalizer.load_state_dict(state)

    def _require_spaces(self, spec: Spec) -> None:
        def described(field: Field) -> str:
            shape = sorted(field.shape) if field.kind == "image" else list(field.shape)
            text = f"{field.name} {shape}"  # Stable-Baselines3 moves an image's channels first
            if field.kind == "discrete" or field in (*spec.actions, *theirs.actions):
                return f"{text} from {np.array(field.low, 'f')} to {np.array(field.high, 'f')}"
            return text

        theirs = Spec.of(self.model.observation_space, self.model.action_space)
        for side in ("observations", "actions"):
            was, now = (", ".join(map(described, getattr(each, side))) for each in (theirs, spec))
            if was != now:
                raise SettingError(
                    f"The model's {side} are {was}, but those of --env are {now}. If it was "
                    "trained with wrappers, add env.wrappers=[...]."
                )
        if any(field.kind == "image" for field in spec.observations) != bool(self.convolutions):
            raise _refusal("an image that is read without convolutions")


def _in_our_order(weight: Tensor, spec: Spec, space: spaces.Space) -> Tensor:
    """Its first layer reads a Dict's keys in the space's order, and ours reads them by name."""
    if not isinstance(space, spaces.Dict):
        return weight
    widths = [spaces.flatdim(part) for part in space.values()]
    columns = dict(zip(space, weight.split(widths, 1), strict=True))
    return torch.cat([columns[field.name] for field in spec.actor_fields], 1)


def _algorithm_of(model: Model) -> str:
    family, settings = model.policy.module.split(".")[1], model.settings
    if family == "common" and "cg_max_steps" in settings:
        raise _refusal("the algorithm TRPO")
    if family == "td3":
        return "ddpg" if settings.get("policy_delay") == 1 else "td3"
    known = {
        "common": "ppo" if "clip_range" in settings else "a2c",
        "sac": "sac",
        "dqn": "simple_q",
    }
    if family not in known:
        raise _refusal(f"the policy {model.policy.module}.{model.policy.name}")
    return known[family]


def _name_of(saved: Any, default: str = "") -> str:
    """Of a pickled class. One of the user's own gets its module too, so it is never a known one."""
    if saved is None:
        return default
    if not isinstance(saved, type):
        return f"{saved.arguments[1]} of your own" if len(saved.arguments) > 1 else "of your own"
    module, name = vars(saved)["module"], vars(saved)["name"]
    return name if module.startswith(("torch.nn.", "stable_baselines3.")) else f"{module}.{name}"


def _refusal(what: str) -> SettingError:
    return SettingError(f"A model with {what} cannot be imported.")
