"""Proximal policy optimisation (Schulman et al. 2017). With a quantile critic it is DPPO."""

from typing import Any, Literal

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.on_policy.a2c import A2C
from manyhead.algos.on_policy.auto_epochs import MOST_EPOCHS, AutoEpochs
from manyhead.algos.on_policy.parts import mean_of, part_count
from manyhead.algos.on_policy.rollout import DRAWN_LOG_PROB, Rollout, sequence_length
from manyhead.algos.task import Workload
from manyhead.batch import Tensors, map_values
from manyhead.envs.actions import require_bounds
from manyhead.errors import SettingError
from manyhead.ops.distributions import overshoot
from manyhead.pieces.policy import MEMORY, SAMPLE
from manyhead.ranges import Count, NonNegative, Positive

ADAPTIVE_RATES = (1e-5, 1e-2)  # widened to take in algo.learning_rate


@algorithm
class PPO(A2C):
    """Several epochs of minibatch steps on a clipped probability ratio."""

    schedule: Literal["fixed", "linear", "adaptive"]  # type: ignore[assignment]
    epochs: Count | Literal["auto"]
    batch_count: Count
    clip_ratio: Positive
    target_kl: Positive  # steers the adaptive schedule and the KL penalty
    kl_penalty: NonNegative  # the penalty's first coefficient
    value_clip: Positive | None  # in units of the scaled return
    bounds_coeff: NonNegative  # on the square of how far a mean lies outside the action's range

    def build(self) -> None:
        super().build()
        length = sequence_length(self.steps_per_env, self.pieces.net.span)
        sequences = self.copies * self.steps_per_env // length
        if self.batch_count > sequences:
            raise SettingError(
                f"algo.batch_count={self.batch_count} is more than the {sequences} sequences of "
                f"{length} step(s) in a rollout. Raise env.count or algo.steps_per_env."
            )
        if self.bounds_coeff:
            require_bounds(self.spec, "algo.bounds_coeff")
        self.part = self.graph(self.slope)
        self.rate_factor = nn.Buffer(torch.ones(()))
        self.penalty_factor = nn.Buffer(torch.ones(()))
        self.auto_epochs = AutoEpochs()  # always, since `epochs` may change during a run

    def workload(self) -> Workload:
        rows = self.steps_per_env * self.copies
        epochs = MOST_EPOCHS if self.epochs == "auto" else self.epochs
        return Workload(epochs * self.batch_count / rows, rows // self.batch_count)

    def epochs_for(self, rollout: Rollout) -> int:
        if self.epochs != "auto":
            return self.epochs
        advantage = rollout.data["advantage"]
        powers = AutoEpochs.powers(advantage, rollout.data["weight"])
        return self.auto_epochs(self.optimizer.all_reduce(powers), advantage.numel())

    def improve(self, rollout: Rollout) -> Tensors:
        shape = rollout.data["weight"].shape
        with torch.no_grad():
            view, data = rollout.rows()
            old = self.policy.distribution(view, data.get(MEMORY), data["first"])
            log_prob = data.get(DRAWN_LOG_PROB, old.log_prob(data[SAMPLE]))
            noted = old.parameters() | {"log_prob": log_prob}
            rollout.data.update(
                map_values(lambda rows: rows.unflatten(0, shape).contiguous(), noted)
            )
        # Uncompiled, the calls would cost more than the cache saves.
        may_cut = self.part.compiled and self.device.type == "cpu" and type(self).step is PPO.step
        parts = part_count(self, rollout.count // self.batch_count, shape[0]) if may_cut else 1
        with self.updating():
            for index in rollout.minibatches(epochs := self.epochs_for(rollout), self.batch_count):
                if parts == 1:
                    (metrics,) = self.update(rollout.view, rollout.data, index)
                else:
                    metrics = self.step_in_parts(rollout.view, rollout.data, index, parts)
        if self.epochs == "auto":
            metrics["epochs"] = torch.tensor(float(epochs))
        if self.schedule == "adaptive" or self.kl_penalty:
            with torch.no_grad():
                new = self.policy.distribution(view, data.get(MEMORY), data["first"])
                metrics["kl"] = (new.kl_from(noted) * data["weight"]).mean()
                self.adapt_rate(metrics["kl"])
                self.adapt_penalty(metrics["kl"])
        return metrics

    def step(self, view: Tensors, data: Tensors, index: Tensor) -> tuple[Tensors]:  # type: ignore[override]
        loss, means = self.objective(view, data, index)
        self.adapt_rate(means["kl"])
        self.optimizer.minimize(loss)
        return (means,)

    def slope(self, view: Tensors, data: Tensors, index: Tensor) -> tuple[Tensors]:
        loss, means = self.objective(view, data, index)
        return (means | {"gradient": self.optimizer.gradient(loss)},)

    def step_in_parts(self, view: Tensors, data: Tensors, index: Tensor, count: int) -> Tensors:
        """The same step as `step`, since every term of the loss is a mean over rows."""
        means = mean_of(self.part(view, data, part)[0] for part in index.chunk(count))
        self.adapt_rate(means["kl"])
        self.optimizer.descend(self.optimizer.all_reduce(means.pop("gradient")))
        return means

    def objective(self, view: Tensors, data: Tensors, index: Tensor) -> tuple[Tensor, Tensors]:
        """The loss of the sequences at `index`, and the means to log."""
        view, data = Rollout(view, data).rows(index)
        distribution = self.policy.distribution(view, data.get(MEMORY), data["first"])
        ratio = (distribution.log_prob(data[SAMPLE]) - data["log_prob"]).clamp(max=20).exp()
        clipped = ratio.clamp(1 - self.clip_ratio, 1 + self.clip_ratio)
        terms = {
            "policy_loss": -torch.min(
                ratio * data["advantage"], clipped * data["advantage"]
            ),  # eq. 7
            "value_loss": self.value_loss(view, data),
            "entropy": distribution.entropy(),
            "kl": distribution.kl_from(data),
            "clipped": ratio != clipped,
        }
        means = map_values(lambda rows: (rows * data["weight"]).mean(), terms)
        means |= self.extension_losses(distribution, view, data)
        loss = self.total(means)
        if self.kl_penalty:
            loss = loss + self.kl_penalty * self.penalty_factor * means["kl"]  # eq. 8
        if self.bounds_coeff and self.spec.continuous_size:
            loss = loss + self.bounds_coeff * (overshoot(distribution) * data["weight"]).mean()
        return loss, map_values(Tensor.detach, means)

    def value_loss(self, view: Tensors, data: Tensors) -> Tensor:
        loss, value = self.estimator.loss(view, data)
        if self.value_clip is None:
            return loss
        # As in max(error², clipped error²): no gradient once the value has gone far enough.
        target = data["target"].mean(-1)
        clipped = value.clamp(data["value"] - self.value_clip, data["value"] + self.value_clip)
        return torch.where((clipped - target).abs() > (value - target).abs(), loss.detach(), loss)

    def adapt_rate(self, kl: Tensor) -> None:
        """Slower above twice `target_kl`, faster below half of it."""
        if self.schedule != "adaptive":
            return
        # Before a rollout's first step the divergence is rounding alone, and says nothing.
        is_low = (kl < self.target_kl / 2) & (kl > 1e-7)
        change = torch.where(kl > 2 * self.target_kl, 1 / 1.5, torch.where(is_low, 1.5, 1.0))
        low, high = (rate / self.learning_rate for rate in ADAPTIVE_RATES)
        self.rate_factor.copy_((self.rate_factor * change).clamp(min(low, 1), max(high, 1)))
        self.optimizer.rate.copy_(self.learning_rate * self.rate_factor)

    def adapt_penalty(self, kl: Tensor) -> None:
        """The rule of section 4."""
        is_high, is_low = kl > 1.5 * self.target_kl, kl < self.target_kl / 1.5
        change = torch.where(is_high, 2.0, torch.where(is_low, 0.5, 1.0))
        self.penalty_factor.copy_((self.penalty_factor * change).clamp(1e-4, 1e4))

    def get_extra_state(self) -> dict[str, Any]:
        own = {"advantage_sums": self.auto_epochs.sums} if self.epochs == "auto" else {}
        return super().get_extra_state() | own

    def set_extra_state(self, state: dict[str, Any]) -> None:
        super().set_extra_state(state)
        self.auto_epochs.sums = state.get("advantage_sums", self.auto_epochs.sums)
