"""From a rollout to advantages for the actor and targets for the critic."""

from dataclasses import replace
from operator import itemgetter
from typing import Literal

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from manyhead.algos.on_policy.rollout import CRITIC_MEMORY
from manyhead.batch import Batch, Tensors
from manyhead.nets.moments import RewardScaler
from manyhead.ops.quantiles import Returns
from manyhead.ops.returns import gae, lambda_returns, valid_weights
from manyhead.pieces.critics import Critic
from manyhead.pieces.measures import Measure
from manyhead.pieces.policy import Policy

Advantage = Literal["influence", "published"]
ESTIMATED_ROWS = 8192  # at once on a CPU, so that their activations stay in its cache
MOST_ROWS = 65_536  # at once anywhere, which bounds the memory for [rows, atoms] tables
MOST_ATOMS = 2**21  # in one part of a loss; larger tables take fresh pages from the system


class Estimator(nn.Module):
    """A state-value critic, with the reward scale and the memory that it carries along.

    `published` is GAE on the measured values (Schneider et al. 2024). There, risk acts only through
    later states, so a penalty that comes with the action itself is averaged like any reward.
    `influence` weighs each step's λ-return distribution by the measure's own gradient instead.
    For the mean, the two are the same.
    """

    def __init__(
        self,
        critic: Critic,
        copies: int,
        gamma: float,
        gae_lambda: float,
        value_lambda: float,
        advantage: Advantage,
        scale_rewards: bool,
    ) -> None:
        super().__init__()
        self.critic, self.advantage, self.scale_rewards = critic, advantage, scale_rewards
        self.gamma, self.gae_lambda, self.value_lambda = gamma, gae_lambda, value_lambda
        self.scaler = RewardScaler()
        self.memory = nn.Buffer(torch.zeros(copies, critic.reader.memory_size))

    @torch.no_grad()
    def forward(self, batch: Batch, policy: Policy, first_copy: int = 0) -> Tensors:
        """`advantage` and `value` [T, B], sorted `target` [T, B, K], and the critic's memory."""
        if self.scale_rewards:
            self.scaler.observe(batch.reward, batch.done, batch.valid, self.gamma)
        steps, copies = batch.reward.shape
        memory = self.memory[first_copy : first_copy + copies]
        if not self.critic.reader.memory_size:  # an extension may have added copies
            memory = memory.new_zeros(copies, 0)
        batch = replace(batch, reward=batch.reward / self.scaler.scale)
        width = max(1, (ESTIMATED_ROWS if batch.reward.is_cpu else MOST_ROWS) // steps)
        if width >= copies:
            return self._estimate(batch, memory, policy)
        columns: Tensors = {}
        for start in range(0, copies, width):
            shard = slice(start, start + width)
            part = batch.map(itemgetter((slice(None), shard)))
            for name, tensor in self._estimate(part, memory[shard], policy).items():
                if name not in columns:
                    columns[name] = tensor.new_empty(steps, copies, *tensor.shape[2:])
                columns[name][:, shard] = tensor
        return columns

    def _estimate(self, batch: Batch, memory: Tensor, policy: Policy) -> Tensors:
        shape, rows = batch.reward.shape, batch.rows()
        view = policy.view(rows.obs, rows.extras)
        embedding, after = self.critic.reader(view, memory, rows.first)
        next_embedding, _ = self.critic.reader(policy.view(rows.next_obs, rows.extras), after)
        now, later = (
            Returns(self.critic(inputs).equally_likely().squeeze(1))
            for inputs in (embedding, next_embedding)
        )
        advantage, target = self.targets(batch, now, later, policy.measure, view)
        columns = {"advantage": advantage, "value": now.mean().view(shape), "target": target}
        if self.critic.reader.memory_size:
            after = after.unflatten(0, shape)
            columns[CRITIC_MEMORY] = torch.cat([memory.unsqueeze(0), after[:-1]])
            memory.copy_(after[-1])
        return columns

    def targets(
        self, batch: Batch, now: Returns, later: Returns, measure: Measure, view: Tensors
    ) -> tuple[Tensor, Tensor]:
        """The advantage and the sorted target, from the atoms before and after each step."""
        reward, shape, discount = batch.reward, batch.reward.shape, self.gamma * ~batch.terminated
        next_atoms = later.atoms.unflatten(0, shape)

        def returns(lam: float) -> Tensor:
            keep = self.critic.trace(next_atoms, lam)
            return lambda_returns(reward, discount, batch.done, next_atoms, keep)

        if measure.neutral or self.advantage == "published":
            value, next_value = (measure.value(atoms, view).view(shape) for atoms in (now, later))
            advantage = gae(reward, discount, batch.done, value, next_value, self.gae_lambda)
        else:
            now = now.sorted()
            outcome = measure.utility(returns(self.gae_lambda).flatten(0, 1), now, view)
            advantage = (outcome - measure.utility(now.atoms, now, view)).mean(-1).view(shape)
        return advantage, returns(self.value_lambda).sort(-1).values

    def loss(self, view: Tensors, data: Tensors) -> tuple[Tensor, Tensor]:
        """The critic's loss and value for each row."""
        embedding, _ = self.critic.reader(view, data.get(CRITIC_MEMORY), data["first"])
        rows = min(MOST_ROWS, MOST_ATOMS // data["target"].shape[-1])
        if len(embedding) <= rows:
            return self._loss(embedding, data["target"])
        # In parts, each recomputed for its gradient, so that one part's tables exist at a time.
        parts = zip(embedding.split(rows), data["target"].split(rows), strict=True)
        results = [checkpoint(self._loss, *part, use_reentrant=False) for part in parts]
        losses, values = zip(*results, strict=True)
        return torch.cat(losses), torch.cat(values)

    def _loss(self, embedding: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return self.critic.loss(embedding, None, Returns(target, ascending=True))


def explained_variance(columns: Tensors, valid: Tensor) -> Tensor:
    """1 - Var(target - value) / Var(target) of an `Estimator`'s columns; 1 is a perfect fit."""
    target, weight = columns["target"].mean(-1), valid_weights(valid)
    both = torch.stack([target - columns["value"], target])
    centred = both - (both * weight).mean((1, 2), keepdim=True)
    error, spread = (centred.square() * weight).mean((1, 2))
    return 1 - error / spread.clamp(min=1e-12)
