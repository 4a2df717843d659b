"""A policy as an ONNX or torch.export file, checked against the live one."""

import io
import logging
import math
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.deploy.policy import TrainedPolicy
from manyhead.envs.spec import Field, nest
from manyhead.errors import ManyheadError, SettingError
from manyhead.extras import require_extra
from manyhead.files import replacing
from manyhead.ops.distributions import join
from manyhead.pieces.exploration import Uniform
from manyhead.pieces.measures import PROGRESS, RISK
from manyhead.pieces.policy import MEMORY
from manyhead.pieces.progress import SO_FAR

TOLERANCE = 1e-5  # of the larger of 1 and an output's size
NEAR_TIE = 1e-3  # of the best option's score
REWARD, STATE, NEXT_STATE = "reward", "state", "next_state"
Runner = Callable[[list[Tensor]], list[np.ndarray]]


class Deployed(nn.Module):
    """From raw observations, any previous reward and any memory, to actions and the next memory."""

    def __init__(self, trained: TrainedPolicy) -> None:
        super().__init__()
        self.policy, self.codec = trained.policy, trained.codec
        self.fields = trained.spec.actor_fields + trained.spec.masks
        held = self.policy.initial(1)
        # The parts of the one tensor `state`, and their widths.
        self.parts = {name: held[name].shape[1] for name in (MEMORY, SO_FAR) if name in held}
        self.memory_size = sum(self.parts.values())
        self.inputs = [field.name for field in self.fields]
        # ONNX needs distinct names, and an agent's name is that of its observation and its action.
        self.outputs = [
            _unused(
                f"action/{field.name}" if field.name in self.inputs else field.name, self.inputs
            )
            for field in trained.spec.actions
        ]
        self.needs_reward = self.policy.needs_reward
        if self.needs_reward:
            self.inputs.append(_unused(REWARD, self.inputs + self.outputs))
        if self.memory_size:  # a Dict's own keys keep their names
            self.inputs.append(_unused(STATE, self.inputs + self.outputs))
            self.outputs.append(_unused(NEXT_STATE, self.inputs + self.outputs))

    def split(self, state: Tensor) -> Tensors:
        parts = state.split(list(self.parts.values()), -1) if self.parts else ()
        return dict(zip(self.parts, parts, strict=True))

    def _read(self, inputs: Sequence[Tensor]) -> tuple[Tensors, Tensors]:
        obs = {field.name: tensor for field, tensor in zip(self.fields, inputs, strict=False)}
        state = self.split(inputs[-1])
        if self.needs_reward:
            state |= self.policy.rewarded(state, inputs[-2])
        if self.policy.measure.train_range:
            state[RISK] = self.policy.risk.expand(inputs[0].shape[0], 1)
        return obs, state

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        obs, state = self._read(inputs)
        action, _, changes = self.policy.act(obs, None, state, "best")
        decoded = self.codec(action)
        after = [join([changes[name] for name in self.parts])] if self.parts else []
        return (*(decoded[field.name] for field in self.policy.spec.actions), *after)

    def is_clear(self, inputs: list[Tensor]) -> Tensor:
        """The rows in which no choice is so near a tie that rounding could turn it."""
        obs, state = self._read(inputs)
        if self.policy.progress is not None:
            obs[PROGRESS], _ = self.policy.progress.before_step(state, None)
        view, actor = self.policy.view(obs, state), self.policy.actor
        with self.policy.noiseless():
            scores = actor(actor.reader(view, state.get(MEMORY))[0], view).scores
        clear = torch.ones(len(inputs[0]), dtype=torch.bool)
        for options in scores.split(self.policy.spec.choices, -1) if scores.numel() else ():
            best = options.amax(-1, keepdim=True)
            clear &= ((options < best) & (options > best - NEAR_TIE * best.abs())).sum(-1) == 0
        return clear

    def example(self, count: int) -> list[Tensor]:
        """Observations like those of training."""
        inputs = [self._like_training(field, count) for field in self.fields]
        inputs += [torch.randn(count)] * self.needs_reward
        return inputs + [torch.rand(count, self.memory_size) - 0.5] * bool(self.memory_size)

    def _like_training(self, field: Field, count: int) -> Tensor:
        shape, observer = (count, *field.shape), self.policy.observer
        if field.name in observer.names:
            moments: Any = observer.normalizers[observer.names.index(field.name)]
            return moments.shift + torch.randn(shape) / moments.gain
        low, high = (
            torch.tensor(bound).clamp(-255, 255).view(field.shape if len(bound) > 1 else ())
            for bound in (field.low, field.high)
        )
        if field.kind == "discrete":
            low, high = (torch.tensor(bound).view(field.shape) for bound in (field.low, field.high))
        values = low + (high - low) * torch.rand(shape)
        is_whole = field.storage.kind != "f" or field in self.policy.spec.masks
        return (values.round() if is_whole else values).to(getattr(torch, field.storage.name))


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def export(trained: TrainedPolicy, path: Path) -> tuple[Deployed, float]:
    """Write `path` if the file agrees with the live policy. Also gives the largest difference."""
    if path.suffix not in CONVERTERS:
        raise SettingError(f"{path}: the name must end in .onnx, or in .pt2 for torch.export.")
    if isinstance(trained.policy.exploration, Uniform):
        raise SettingError("A random policy has no network to export.")
    module = Deployed(trained).eval()
    example = tuple(module.example(3))
    batch = tuple({0: torch.export.Dim.DYNAMIC} for _ in example)
    with warnings.catch_warnings(action="ignore"):  # the exporters warn of their own internals
        program = torch.export.export(module, example, dynamic_shapes=(batch,))
        content, runner = CONVERTERS[path.suffix](program, module)
        difference = max(_difference(trained, module, runner, count) for count in (1, 7, 100))
    if not difference <= TOLERANCE:
        raise ManyheadError(
            f"The exported policy is {difference:.2g} off the live one; not written."
        )
    with replacing(path) as file:
        file.write(content)
    return module, difference


def _difference(trained: TrainedPolicy, module: Deployed, runner: Runner, count: int) -> float:
    inputs = module.example(count)
    obs = nest(
        module.fields, {f.name: x.numpy() for f, x in zip(module.fields, inputs, strict=False)}
    )
    held = {name: part.numpy() for name, part in module.split(inputs[-1]).items()}
    state = held | {"tick": np.array(0)} if held else None
    action, state = trained.predict(
        obs, state, reward=inputs[-2].numpy() if module.needs_reward else None
    )
    expected = [field.pick(action) for field in trained.spec.actions]
    expected += [np.hstack([state[name] for name in held])] if state and held else []
    pairs, clear = zip(runner(inputs), expected, strict=True), module.is_clear(inputs).numpy()
    return max(
        np.abs(got.astype(float) - want)[clear].max(initial=0) / max(1, np.abs(want).max())
        for got, want in pairs
    )


def _to_torch(program: Any, module: Deployed) -> tuple[bytes, Runner]:
    buffer = io.BytesIO()
    torch.export.save(program, buffer)
    loaded = torch.export.load(io.BytesIO(buffer.getvalue())).module()
    return buffer.getvalue(), lambda inputs: [part.detach().numpy() for part in loaded(*inputs)]


def _ndtri(fraction: Tensor) -> Tensor:
    """Φ⁻¹ from operators that ONNX has: a logistic guess, then Newton's method."""
    x = (fraction / (1 - fraction)).log()
    x = x / (1.6**4 + (0.5 * x).square()).sqrt().sqrt()
    for _ in range(6):
        excess = 0.5 + 0.5 * (x / math.sqrt(2)).erf() - fraction
        x = x - (excess * math.sqrt(2 * math.pi) * (x.square() / 2).exp()).clamp(-0.3, 0.3)
    return x


def _to_onnx(program: Any, module: Deployed) -> tuple[bytes, Runner]:
    require_extra("export")
    import onnxruntime

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    program = program.run_decompositions({torch.ops.aten.special_ndtri.default: _ndtri})
    names: Any = {"input_names": module.inputs, "output_names": module.outputs}
    converted: Any = torch.onnx.export(program, verbose=False, **names)
    content = converted.model_proto.SerializeToString()
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])

    def run(inputs: list[Tensor]) -> list[np.ndarray]:
        return session.run(None, {n: x.numpy() for n, x in zip(module.inputs, inputs, strict=True)})

    return content, run


CONVERTERS = {".onnx": _to_onnx, ".pt2": _to_torch}
