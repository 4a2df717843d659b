"""Model-based meta-policy optimisation (Clavera et al. 2018)."""

import math
from copy import deepcopy

import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.meta.dynamics import VALIDATE_EVERY, Dynamics
from manyhead.algos.meta.family import Weights
from manyhead.algos.meta.meta_learner import MetaLearner
from manyhead.algos.task import Workload
from manyhead.batch import Batch, Tensors, map_values
from manyhead.buffers.rows import RowStore
from manyhead.collect.group import Work
from manyhead.envs.actions import require_bounds
from manyhead.envs.spec import nest
from manyhead.errors import EnvError, SettingError
from manyhead.ops.distributions import action_vector, join
from manyhead.ranges import Count, Positive


@algorithm
class MBMPO(MetaLearner):
    """Each model of an ensemble is a task. Real steps only ever train the models."""

    model_count: Count
    model_hidden: list[Count]
    model_learning_rate: Positive
    model_batch_size: Count
    model_epochs: Count  # at most, an iteration
    model_patience: Count  # epochs without a better validation error
    capacity: Count  # real steps kept
    meta_steps: Count  # an iteration
    rollout_count: Count  # in each model, for each stage of a meta step
    horizon: Count

    def build(self) -> None:
        super().build()
        require_bounds(self.spec, "algo=mbmpo")
        if self.spec.masks or any(field.kind != "box" for field in self.spec.observations):
            raise SettingError("algo=mbmpo models vector observations alone. Try algo=dreamer_v3.")
        if min(self.capacity, self.steps_per_env * self.copies) < VALIDATE_EVERY:
            raise SettingError(
                "algo.steps_per_env × env.count and algo.capacity must be 5 or more."
            )
        self.sizes = [field.size for field in self.spec.observations]
        size, actions = sum(self.sizes), self.spec.continuous_size + sum(self.spec.choices)
        # Outputs: the observation's change, the reward, and whether the episode ends.
        layers = [size + actions, *self.model_hidden, size + 2]
        self.dynamics = Dynamics(
            self.model_count, layers, self.model_learning_rate, self.pieces.optimizer
        )
        self.store = RowStore(self.capacity)
        self.reward_function = self.task.env.backend.offered("reward_function")
        self.codec = deepcopy(self.task.env.codec)

    def workload(self) -> Workload:
        return Workload(0, self.model_count * self.rollout_count * self.horizon, acts=False)

    def work(self) -> Work:
        """The policies that are adapted to the models take turns at the real copies."""
        with self.acting.active(self.device):
            weights = self.family.unadapted(self.model_count)
            if len(self.store):
                _, weights = self.rollouts(self.model_count, self.imagine)
        models = (torch.arange(self.copies) + self.iterations) % self.model_count
        self.collector.weights = map_values(lambda each: each[models].detach(), weights)
        return super().work()

    def learn(self, batch: Batch) -> Tensors:
        rows = batch.rows().map(lambda part: part[batch.valid.flatten()])
        self.policy.observer.update(rows.obs, rows.valid)
        state = self._vector(rows.obs)
        inputs = self._inputs(state, rows.action)
        ending = torch.stack([rows.reward, rows.terminated.float()], -1)
        outputs = join([self._vector(rows.next_obs) - state, ending])
        self.dynamics.note(inputs, outputs)
        self.store.add({"inputs": inputs, "outputs": outputs})
        real = map_values(lambda part: part.to(self.device), self.store.everything())
        plan = self.model_batch_size, self.model_epochs, self.model_patience
        metrics = self.dynamics.fit(real["inputs"], real["outputs"], *plan)
        for _ in range(self.meta_steps):
            metrics |= self.improve(self.rollouts(self.model_count, self.imagine)[0])
        return metrics

    @torch.no_grad()
    def imagine(self, weights: Weights) -> Batch:
        """From real observations, the same for every model, and never beyond their range."""
        size = sum(self.sizes)
        low, high = self.store.everything()["inputs"][:, :size].to(self.device).aminmax(dim=0)
        starts = self.store.draw(self.rollout_count, self.device)["inputs"][:, :size]
        state, steps = starts.repeat(self.model_count, 1), []
        is_alive = torch.ones_like(state[:, 0], dtype=torch.bool)
        for time in range(self.horizon):
            obs = self._fields(state)
            action, extras = self.family.act(weights, obs)
            inputs = self._inputs(state, action).unflatten(0, (self.model_count, -1))
            change, reward, ending = self.dynamics(inputs).flatten(0, 1).split([size, 1, 1], -1)
            state, ends = (state + change).clamp(low, high), ending[:, 0] > 0.5
            later = self._fields(state)
            step = Batch(
                obs=obs,
                action=action,
                reward=self._paid(obs, action, later, reward[:, 0]) * is_alive,
                next_obs=later,
                terminated=ends,
                truncated=torch.zeros_like(ends),
                first=torch.full_like(ends, time == 0),
                valid=is_alive,
                extras=extras,
            )
            steps.append(step)
            is_alive = is_alive & ~ends
        return Batch.stacked(steps)

    def _paid(self, obs: Tensors, action: Tensor, later: Tensors, predicted: Tensor) -> Tensor:
        if self.reward_function is None:
            return predicted
        seen, taken = self.spec.observations, nest(self.spec.actions, self.codec(action))
        reward = torch.as_tensor(self.reward_function(nest(seen, obs), taken, nest(seen, later)))
        if reward.shape != predicted.shape:
            raise EnvError(
                f"reward_function must give one reward a row, not {tuple(reward.shape)}."
            )
        clip = self.task.env.reward_clip or math.inf
        return reward.to(predicted).clamp(-clip, clip)

    def _inputs(self, state: Tensor, action: Tensor) -> Tensor:
        return join([state, action_vector(action, self.spec.continuous_size, self.spec.choices)])

    def _vector(self, obs: Tensors) -> Tensor:
        return join([obs[field.name].reshape(-1, field.size) for field in self.spec.observations])

    def _fields(self, state: Tensor) -> Tensors:
        pairs = zip(self.spec.observations, state.split(self.sizes, -1), strict=True)
        return {field.name: part.reshape(-1, *field.shape) for field, part in pairs}
