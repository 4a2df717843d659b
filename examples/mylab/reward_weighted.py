"""An algorithm: reward-weighted regression (Peters and Schaal 2007)."""

from manyhead import Algorithm, Batch, algorithm
from manyhead.batch import Tensors
from manyhead.ops.returns import discounted_returns, standardize, valid_weights
from manyhead.ranges import Count, Fraction, Positive


@algorithm
class RewardWeighted(Algorithm):
    """Imitates its own actions, the better ones more. Saving and resuming need no code."""

    learning_rate: Positive
    gamma: Fraction
    epochs: Count

    def build(self) -> None:
        self.optimizer = self.make_optimizer(self.policy.parameters())

    def learn(self, batch: Batch) -> Tensors:
        rows = batch.rows()
        self.policy.observer.update(rows.obs, rows.valid)
        returns = discounted_returns(batch.reward, batch.done, self.gamma).flatten()
        weight = standardize(returns, valid_weights(rows.valid)).exp().clamp(max=20) * rows.valid
        view = self.policy.view(rows.obs, rows.extras)
        for _ in range(self.epochs):
            distribution = self.policy.distribution(view, None, rows.first)
            loss = -(weight * distribution.log_prob(rows.action)).mean()
            self.optimizer.minimize(loss)
        return {"loss": loss.detach()}
