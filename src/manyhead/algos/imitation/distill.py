"""Policy distillation on the student's own states (Ross et al. 2011; Lee et al. 2020)."""

from typing import Literal

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.on_policy.rollout import Rollout, observing
from manyhead.algos.task import Workload
from manyhead.batch import Batch, Tensors
from manyhead.envs.actions import has_bounds
from manyhead.errors import SettingError, StorageError
from manyhead.ops.distributions import Choices
from manyhead.pieces.policy import MEMORY, Policy
from manyhead.ranges import Count, Positive

WANTED = "teacher's action"


@algorithm
class Distill(Algorithm):
    """The teacher may read keys that are privileged here, and either may have memory."""

    learning_rate: Positive
    schedule: Literal["fixed", "linear"]
    epochs: Count
    batch_count: Count
    gradient_clip: Positive | None

    joints = ("collector", "collected", "actor_loss")

    def build(self) -> None:
        if self.task.teacher is None:
            raise SettingError("algo=distill needs teacher=RUN.")
        self.optimizer = self.make_optimizer(self.policy.actor.parameters(), self.gradient_clip)
        self.teacher: Policy = self.task.teacher()
        self._require_fit()
        self.teacher.register_load_state_dict_pre_hook(_require_same_teacher)
        for layer in self.teacher.modules():
            layer.frozen = True
        size = self.teacher.actor.reader.memory_size
        self.teacher_memory = nn.Buffer(torch.zeros(self.all_copies, size))
        self.limit = 1.0 if has_bounds(self.spec) else torch.inf
        self.update = self.graph(self.step)

    def _require_fit(self) -> None:
        theirs, ours = self.teacher.spec, {f.name: f.shape for f in self.spec.observations}
        for field in (f for f in theirs.actor_fields + theirs.masks if ours.get(f.name) != f.shape):
            raise SettingError(
                f"The teacher reads '{field.name}' {list(field.shape)}, which this environment "
                "does not show. Keep it, and hide it from the student with env.privileged. "
                "If the observation is not a Dict, ObservationHistory replaces it: use net=gru."
            )
        if theirs.actions != self.spec.actions:
            raise SettingError("The teacher's actions are not those of this environment.")
        if self.teacher.needs_reward:
            raise SettingError("A teacher that reads rewards cannot be imitated.")

    def workload(self) -> Workload:
        rows = self.steps_per_env * self.copies
        return Workload(self.epochs * self.batch_count / rows, rows // self.batch_count)

    def learn(self, batch: Batch) -> Tensors:
        self.follow_schedule(self.schedule)
        with observing(self.policy, batch, self.iterations == 0):
            rollout = Rollout.of(
                batch, self.policy, self.pieces.net.span, **{WANTED: self.advice(batch)}
            )
            with self.updating():
                for index in rollout.minibatches(self.epochs, self.batch_count):
                    (metrics,) = self.update(rollout.view, rollout.data, index)
        return metrics

    @torch.no_grad()
    def advice(self, batch: Batch) -> Tensor:
        """The teacher's best action at each step, [T, B, columns]."""
        names = [f.name for f in self.teacher.spec.actor_fields + self.teacher.spec.masks]
        copies = slice(self.first_copy, self.first_copy + batch.reward.shape[1])
        teacher, actor, memory = self.teacher, self.teacher.actor, self.teacher_memory[copies]
        state, actions = teacher.initial(batch.reward.shape[1]), []
        for time, first in enumerate(batch.first):
            view = teacher.view({name: batch.obs[name][time] for name in names}, state)
            with teacher.noiseless():
                embedding, after = actor.reader(view, memory if MEMORY in state else None, first)
                actions.append(
                    teacher.exploration.action(teacher.exploration.best(actor(embedding, view)))
                )
            if MEMORY in state:  # it remembers what the student did, and not its own advice
                memory.copy_(actor.after_action(after, embedding, batch.action[time]))
        return torch.stack(actions)

    def step(self, view: Tensors, data: Tensors, index: Tensor) -> tuple[Tensors]:
        view, data = Rollout(view, data).rows(index)
        actor, exploration, size = (
            self.policy.actor,
            self.policy.exploration,
            self.spec.continuous_size,
        )
        preference = actor(actor.reader(view, data.get(MEMORY), data["first"])[0], view)
        mean = exploration.action(exploration.best(preference))[:, :size]
        errors = (mean - data[WANTED][:, :size].clamp(-self.limit, self.limit)).square().sum(-1)
        if self.spec.choices:
            errors = errors - Choices(preference.scores, self.spec.choices).log_prob(
                data[WANTED][:, size:]
            )
        losses = {"imitation_loss": (errors * data["weight"]).mean()}
        if self.actor_extensions:
            losses |= self.extension_losses(exploration.distribution(preference), view, data)
        self.optimizer.minimize(torch.stack(list(losses.values())).sum())
        return ({name: loss.detach() for name, loss in losses.items()},)


def _require_same_teacher(teacher: nn.Module, saved: Tensors, prefix: str, *_: object) -> None:
    for name, weight in teacher.named_parameters(prefix.rstrip(".")):
        if name in saved and not torch.equal(weight.cpu(), saved[name].cpu()):
            raise StorageError("The teacher's weights have changed since this run was saved.")
