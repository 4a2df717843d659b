"""An actor that reads its recent steps and the return still wanted (Chen et al. 2021)."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from manyhead.batch import Tensors
from manyhead.envs.spec import MASK, Spec
from manyhead.errors import SettingError
from manyhead.nets.encoder import Encoder
from manyhead.nets.mlp import MLP, linear
from manyhead.nets.net import FeatureExtractor
from manyhead.nets.transformer import CausalTransformer
from manyhead.ops.distributions import action_vector, masked
from manyhead.pieces.actors import Actor, Preference
from manyhead.pieces.components import Pieces
from manyhead.ranges import Count


class Context(FeatureExtractor):
    """Its memory is the last `length` steps, oldest first, then three numbers.

    A step is the return-to-go, the observation and the action, each embedded. The numbers are the
    steps taken, the return so far, and the last reward.
    """

    def __init__(
        self, spec: Spec, encoder: Encoder, transformer: CausalTransformer, *sizes: int
    ) -> None:
        super().__init__(encoder)
        self.spec, self.transformer = spec, transformer
        self.width, self.length, longest = sizes
        self.memory_size = 3 * self.length * self.width + 3
        self.of_goal, self.of_obs = nn.Linear(1, self.width), nn.Linear(encoder.width, self.width)
        self.of_action = nn.Linear(spec.continuous_size + sum(spec.choices), self.width)
        self.of_time = nn.Embedding(longest, self.width)
        nn.init.normal_(self.of_time.weight, std=0.02)
        self.target = nn.Buffer(torch.zeros(()))
        self.scale = nn.Buffer(torch.ones(()))  # of returns

    def tokens(self, goal: Tensor, view: Tensors, time: Tensor) -> Tensor:
        """[R, 3, width]; the action's token as yet has only its time."""
        goal = self.of_goal((goal / self.scale).unsqueeze(-1))
        seen = self.of_obs(self.encoder(view))
        when = self.of_time(time.long().clamp(max=self.of_time.num_embeddings - 1))
        return torch.stack([goal + when, seen + when, when], 1)

    def action_token(self, action: Tensor) -> Tensor:
        return self.of_action(action_vector(action, self.spec.continuous_size, self.spec.choices))

    def attend(self, tokens: Tensor, real: Tensor) -> Tensor:
        """[n, L, 3, width] tokens to the [n, L, width] outputs at their observations."""
        real = real.unsqueeze(-1).expand(-1, -1, 3).flatten(1)
        return self.transformer(tokens.flatten(1, 2), real)[:, 1::3]

    def forward(
        self, view: Tensors, memory: Tensor | None = None, first: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        assert memory is not None
        memory = memory if first is None else memory * ~first.unsqueeze(-1)
        time, earned, reward = memory[:, -3:].unbind(-1)
        newest = self.tokens(self.target - earned, view, time).flatten(1)
        tokens = torch.cat([memory[:, 3 * self.width : -3], newest], -1)
        age = torch.arange(self.length - 1, -1, -1, device=memory.device)
        outputs = self.attend(tokens.unflatten(-1, (self.length, 3, -1)), age <= time.unsqueeze(-1))
        return outputs[:, -1], torch.cat([tokens, torch.stack([time + 1, earned, reward], -1)], -1)


class SequenceActor(Actor):
    """It also estimates each reward, for callers that do not report them."""

    def __init__(
        self,
        spec: Spec,
        pieces: Pieces,
        *,
        size: Count,
        layers: Count,
        heads: Count,
        context: Count,
        longest_episode: Count,
        target_return: float | None,
    ) -> None:
        super().__init__()
        if size % heads:
            raise SettingError("actor.size must be a multiple of actor.heads.")
        self.continuous_size, self.target_return = spec.continuous_size, target_return
        encoder = Encoder(spec.actor_fields, pieces.net.channels)
        transformer = CausalTransformer(size, layers, heads)
        self.context = Context(spec, encoder, transformer, size, context, longest_episode)
        self.output = linear(size, spec.continuous_size + sum(spec.choices), gain=0.01)
        self.reward_head = nn.Sequential(MLP(2 * size, [size], "relu"), linear(size, 1, 0.01))
        self.reward_moments = nn.Buffer(torch.tensor([0.0, 1.0]))  # mean and spread

    @property
    def reader(self) -> FeatureExtractor:
        return self.context

    @property
    def width(self) -> int:
        return self.context.width

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        output = self.output(embedding)
        mean, scores = output[:, : self.continuous_size], output[:, self.continuous_size :]
        return Preference(embedding, mean.tanh(), masked(scores, view.get(MASK)))

    def standard_reward(self, embedding: Tensor, action_token: Tensor) -> Tensor:
        return self.reward_head(torch.cat([embedding, action_token], -1).detach()).squeeze(-1)

    def after_action(self, memory: Tensor, embedding: Tensor, action: Tensor) -> Tensor:
        token, (mean, spread) = self.context.action_token(action), self.reward_moments
        memory = memory + pad(token, (memory.shape[1] - self.width - 3, 3))
        unpaid = pad(memory[:, :-1], (0, 1))
        return self.after_reward(unpaid, mean + spread * self.standard_reward(embedding, token))

    def after_reward(self, memory: Tensor, reward: Tensor) -> Tensor:
        """Takes the place of whatever was last counted for this step."""
        time, earned, counted = memory[:, -3:].unbind(-1)
        reward = reward * (time > 0)
        return torch.cat([memory[:, :-2], torch.stack([earned - counted + reward, reward], -1)], -1)

    def aim_at(self, target_return: float) -> None:
        if not math.isfinite(target_return):
            raise SettingError("The target return must be finite.")
        self.context.target.fill_(target_return)
