"""A second critic, for a signal other than the reward."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor, nn

from manyhead.algos.algorithm import Algorithm
from manyhead.algos.on_policy.estimator import Estimator
from manyhead.algos.on_policy.rollout import Rollout
from manyhead.batch import Batch
from manyhead.pieces.critics import ScalarCritic


class ValueHead(nn.Module):
    """Learns the discounted sum of a per-step signal, such as a cost, from on-policy batches.

    Make it in `Extension.build`, and call `learn` in `Extension.collected`.

    Args:
        algorithm: It supplies the spaces, the kind of net and the optimiser.
        gamma: The discount of the signal.
        gae_lambda: λ of the advantages and of the targets.
        learning_rate: It stays fixed.
        updates: Gradient steps on each batch.
        hidden: The widths of the critic's layers.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        gamma: float = 0.99,
        gae_lambda: float = 0.95,
        learning_rate: float = 1e-3,
        updates: int = 10,
        hidden: Sequence[int] = (64, 64),
    ) -> None:
        super().__init__()
        pieces, self.updates = algorithm.pieces, updates
        reader = pieces.net.reader(algorithm.spec.critic_fields + pieces.measure.fields)
        critic = ScalarCritic(
            reader, 0, 1, hidden=hidden, activation="tanh", dueling=False, loss="mse"
        )
        self.estimator = Estimator(
            critic, algorithm.all_copies, gamma, gae_lambda, gae_lambda, "published", True
        )
        self.optimizer = pieces.optimizer(critic.parameters(), learning_rate)

    def learn(self, algorithm: Algorithm, batch: Batch, signal: Tensor) -> tuple[Tensor, Tensor]:
        """Fit `signal` [T, B]. Returns its advantage and its value [T, B] from before the fit."""
        policy, batch = algorithm.policy, replace(batch, reward=signal)
        columns = self.estimator(batch, policy, algorithm.first_copy)
        view, data = Rollout.of(batch, policy, algorithm.pieces.net.span, **columns).rows()
        for _ in range(self.updates):
            self.optimizer.minimize((self.estimator.loss(view, data)[0] * data["weight"]).mean())
        scale = self.estimator.scaler.scale
        return columns["advantage"] * scale, columns["value"] * scale
