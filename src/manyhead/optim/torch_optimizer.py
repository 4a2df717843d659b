"""Any optimiser of `torch.optim`, uncompiled."""

from copy import deepcopy
from inspect import signature
from typing import Any, Self

import torch
from torch import Tensor

from manyhead.errors import SettingError, did_you_mean
from manyhead.optim.optimizer import Optimizer
from manyhead.ranges import NonNegative


class TorchOptimizer(Optimizer):
    """`name` is the class, and `kwargs` are its own arguments, such as `momentum`."""

    compiles = False

    def __init__(
        self,
        *structure: Any,
        name: str,
        weight_decay: NonNegative | None = None,
        kwargs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(*structure)
        cls, options = _class_of(name), dict(kwargs or {})
        if "lr" in options:
            raise SettingError("Set the rate with algo.learning_rate, not optimizer.kwargs.lr.")
        if weight_decay is not None:
            options["weight_decay"] = weight_decay
        if isinstance(getattr(signature(cls).parameters.get("eps"), "default", None), float):
            options.setdefault("eps", self.epsilon)
        try:
            self.inner = cls(self.weights, lr=self.first_rate, **options)
            trial = torch.zeros(2, 2, requires_grad=True)
            trial.grad = torch.ones(2, 2)
            cls([trial], lr=self.first_rate, **options).step()  # such as LBFGS, which needs more
        except (TypeError, ValueError, RuntimeError) as error:
            raise SettingError(f"optimizer.name={name} cannot be used: {error}") from None

    def change(self, gradient: Tensor) -> Tensor:
        """torch's optimisers step in place, so the step is measured and then undone."""
        before = self.flat_weights()
        for weight, part in zip(self.weights, gradient.split(self.sizes), strict=True):
            weight.grad = part.view_as(weight)
        self.inner.param_groups[0]["lr"] = float(self.rate)
        self.inner.step()
        self.inner.zero_grad()
        change = before - self.flat_weights()
        for weight, part in zip(self.weights, before.split(self.sizes), strict=True):
            weight.copy_(part.view_as(weight))
        return change

    def get_extra_state(self) -> dict[int, Any]:
        return self.inner.state_dict()["state"]

    def set_extra_state(self, state: dict[int, Any]) -> None:
        self.inner.load_state_dict(self.inner.state_dict() | {"state": deepcopy(state)})

    def _apply(self, *arguments: Any, **options: Any) -> Self:
        """Loading puts the state on the weights' device, so this makes it follow `to`."""
        self.inner.load_state_dict(self.inner.state_dict())
        return super()._apply(*arguments, **options)


def _class_of(name: str) -> Any:
    known = {
        key: value
        for key, value in vars(torch.optim).items()
        if isinstance(value, type) and torch.optim.Optimizer in value.__mro__[1:]
    }
    if name not in known:
        raise SettingError(
            f"optimizer.name={name} is not in torch.optim. {did_you_mean(name, known)}"
        )
    return known[name]
