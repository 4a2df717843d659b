"""Callbacks, bodies and extensions, as a user would write them."""

from dataclasses import replace

import torch
from lightning.pytorch import Callback
from torch import nn

from manyhead import Extension, ValueHead


class Counting(Callback):
    """Logs a count that only its saved state can carry over a resume."""

    def __init__(self, step=1):
        self.step, self.total = step, 0

    def on_train_batch_end(self, trainer, algorithm, *_):
        self.total += self.step
        algorithm.log("total", self.total)

    def state_dict(self):
        return {"total": self.total}

    def load_state_dict(self, state):
        self.total = state["total"]


class At(Callback):
    """Calls `change` with the algorithm, once, after iteration `iteration`."""

    def __init__(self, iteration, change):
        self.iteration, self.change = iteration, change

    def on_train_batch_end(self, trainer, algorithm, *_):
        if algorithm.iterations == self.iteration:
            self.change(algorithm)


class Normed(nn.Sequential):
    def __init__(self, in_features, width=6):
        super().__init__(nn.Linear(in_features, width), nn.LayerNorm(width), nn.Tanh())
        self.out_features = width


class Widthless(nn.Module):
    def __init__(self, in_features):
        super().__init__()


class Fine(Extension):
    """Takes `price` times the cost off the reward, before learning or storing."""

    signals = ("cost",)

    def __init__(self, *, price: float):
        super().__init__()
        self.price = price

    def collected(self, algorithm, batch):
        return replace(batch, reward=batch.reward - self.price * batch.signals["cost"])


class LateFine(Extension):
    """The same, when steps are replayed."""

    signals = ("cost",)

    def replayed(self, obs, later, data):
        return obs, later, data | {"reward": data["reward"] - 3 * data["signal/cost"]}


class Timid(Extension):
    """Pulls the policy towards action 0."""

    def actor_loss(self, distribution, view, data):
        return -5 * distribution.log_prob(torch.zeros(len(data["weight"]), 1))


class CostCritic(Extension):
    signals = ("clock/time",)

    def build(self, algorithm):
        self.head = ValueHead(algorithm, gamma=1.0, gae_lambda=1.0, learning_rate=0.01, updates=30)

    def collected(self, algorithm, batch):
        _, value = self.head.learn(algorithm, batch, batch.signals["clock/time"])
        self.metrics["at_start"] = value[batch.first].mean()
        return batch
