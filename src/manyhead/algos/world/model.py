"""All that both Dreamers learn about the environment."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from manyhead.algos.off_policy.replayed import ReplayedSequences
from manyhead.batch import Tensors, map_values
from manyhead.buffers.replay import START
from manyhead.envs.spec import Spec
from manyhead.nets.decoder import Decoder
from manyhead.nets.encoder import Encoder
from manyhead.nets.net import FeatureExtractor
from manyhead.ops.quantiles import Returns
from manyhead.pieces.components import Pieces
from manyhead.pieces.critics import Critic
from manyhead.pieces.latent import LatentActor
from manyhead.pieces.policy import MEMORY


class Fit(NamedTuple):
    """Of L × n replayed steps, each as flat rows."""

    states: Tensor  # before each step
    losses: Tensors
    posterior: Tensor  # of all (L + 1) × n observations
    prior: Tensor

    def by_step(self, losses: Tensor) -> Tensor:
        """Each observation's loss on the step that led to it, and the first on the first step."""
        return _by_step(losses, len(self.states))


def _by_step(losses: Tensor, steps: int) -> Tensor:
    count = len(losses) - steps
    return losses[count:] + pad(losses[:count], (0, steps - count))


def critic_of_states(pieces: Pieces, width: int) -> Critic:
    assert pieces.critic is not None
    return pieces.critic(FeatureExtractor(Encoder((), "auto")), width, 1)


class WorldModel(nn.Module):
    """The actor's RSSM with heads for the observation, the reward and going on.

    The reward's head is of the critic's kind: a mean, or two-hot.
    """

    def __init__(self, spec: Spec, pieces: Pieces, actor: LatentActor) -> None:
        super().__init__()
        self.rssm, self.as_vector = actor.model, actor.as_vector
        self.decoder = Decoder(actor.net, spec.actor_fields, self.rssm)
        self.reward = critic_of_states(pieces, self.rssm.width)
        self.going_on = actor.net.mlp(self.rssm.width, 1)

    def fit(self, steps: ReplayedSequences) -> Fit:
        data, count = steps.data, steps.count
        memory = data[START + MEMORY] * ~data["first"][:count, None]
        actions = self.as_vector(steps.action).unflatten(0, (-1, count))
        states, stats = self.rssm.follow(memory, steps.whole, actions)
        later, errors = (
            states[1:].flatten(0, 1),
            self.decoder.loss(states.flatten(0, 1), steps.whole),
        )
        alive = (data["discount"] > 0).float()
        losses = {
            "observation_loss": _by_step(errors, len(later)),
            "reward_loss": self.reward.loss(later, None, Returns(data["reward"].unsqueeze(-1)))[0],
            "continue_loss": binary_cross_entropy_with_logits(
                self.going_on(later)[:, 0], alive, reduction="none"
            ),
        }
        prior = self.rssm.prior(states.flatten(0, 1)[:, : self.rssm.size])
        return Fit(states[:-1].flatten(0, 1), losses, stats.flatten(0, 1), prior)

    def dream(
        self, start: Tensor, act: Callable[[Tensor], tuple[Tensor, Tensor]], horizon: int
    ) -> tuple[Tensor, Tensor]:
        """States [H + 1, n, width], and the H samples that `act` gives beside its actions."""
        states, samples = [start], []
        for _ in range(horizon):
            sample, action = act(states[-1].detach())
            samples.append(sample)
            states.append(self.rssm.imagine(states[-1], self.as_vector(action)))
        return torch.stack(states), torch.stack(samples)

    @torch.no_grad()
    def forecast(
        self, view: Tensors, actions: Tensor, context: int, memory: Tensor
    ) -> tuple[Tensors, Tensors]:
        """What followed the first `context` observations, and what the actions alone foretell.

        `view` has (T + 1) × n rows, and `actions` is [T, n, ...]. Results are [T + 1 - context, n].
        """
        actions, count = self.as_vector(actions), actions.shape[1]
        shown = map_values(lambda rows: rows[: context * count], view)
        states = [self.rssm.follow(memory, shown, actions[: context - 1])[0][-1]]
        for action in actions[context - 1 :]:
            states.append(self.rssm.imagine(states[-1], action))
        real = self.decoder.targets(map_values(lambda rows: rows[context * count :], view))
        imagined = self.decoder(torch.cat(states[1:]))
        both = [
            map_values(lambda rows: rows.unflatten(0, (-1, count)), x) for x in (real, imagined)
        ]
        return both[0], both[1]
