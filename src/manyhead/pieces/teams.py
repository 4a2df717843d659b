"""An actor for several agents, each of which sees only its own observation."""

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.agents import TEAM, Agent, agents_of
from manyhead.envs.spec import MASK, Field, Spec
from manyhead.nets.mlp import MLP, Activation, Body, linear, make_body
from manyhead.nets.net import FeatureExtractor, Net
from manyhead.nets.previous import WithPrevious, previous_field
from manyhead.ops.distributions import join, masked
from manyhead.pieces.actors import Actor, Preference
from manyhead.pieces.components import Pieces
from manyhead.ranges import Count

IDENTITY = "_team/identity"


class GroupExtractor(FeatureExtractor):
    """One reader for agents with equal spaces, told apart by a one-hot identity.

    Each of the team's rows becomes a row for each member; their results lie side by side.
    """

    def __init__(self, members: list[Agent], net: Net) -> None:
        nn.Module.__init__(self)
        self.count = count = len(members)
        identity = Field(IDENTITY, (IDENTITY,), "box", (count,), "float32", (0,), (1,))
        self.member = net.reader(
            members[0].spec.observations + _previous(members[0], net) + (identity,) * (count > 1)
        )
        fields = zip(*(m.spec.observations + _previous(m, net) for m in members), strict=True)
        self.names = [[field.name for field in same] for same in fields]
        self.identities = nn.Buffer(torch.eye(count), persistent=False)
        self.width, self.memory_size = count * self.member.width, count * self.member.memory_size

    def forward(
        self, view: Tensors, memory: Tensor | None = None, first: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        rows = view[self.names[0][0]].shape[0]
        own = {
            names[0]: torch.stack([view[name] for name in names], 1).flatten(0, 1)
            for names in self.names
        }
        own[IDENTITY] = self.identities.repeat(rows, 1)
        if memory is not None and self.memory_size:
            memory = memory.reshape(-1, self.member.memory_size)
            first = None if first is None else first.unsqueeze(1).repeat(1, self.count).flatten()
        embedding, after = self.member(own, memory, first)
        return embedding.reshape(rows, self.width), after.reshape(rows, self.memory_size)


class TeamExtractor(FeatureExtractor):
    def __init__(self, groups: list[GroupExtractor]) -> None:
        nn.Module.__init__(self)
        self.groups = nn.ModuleList(groups)
        self.memory_sizes = [group.memory_size for group in groups]
        self.width, self.memory_size = sum(group.width for group in groups), sum(self.memory_sizes)

    def forward(
        self, view: Tensors, memory: Tensor | None = None, first: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        parts = [None] * len(self.groups) if memory is None else memory.split(self.memory_sizes, -1)
        pairs = zip(self.groups, parts, strict=True)
        read = [group(view, part, first) for group, part in pairs]
        return join([embedding for embedding, _ in read]), join([after for _, after in read])


class TeamActor(Actor):
    """Gives each agent's continuous action within its bounds, and a score for each option.

    Its features are those outputs before they are squashed or masked.
    """

    def __init__(
        self,
        spec: Spec,
        pieces: Pieces,
        *,
        hidden: list[Count],
        activation: Activation,
        share: bool,
        body: Body | None = None,
    ) -> None:
        super().__init__()
        self.agents = agents_of(spec)
        alike: dict[object, list[Agent]] = {}
        for agent in self.agents:
            alike.setdefault(_spaces(agent) if share else agent.name, []).append(agent)
        self.groups = list(alike.values())
        readers = [GroupExtractor(members, pieces.net) for members in self.groups]
        self.input, self.heads = TeamExtractor(readers), nn.ModuleList()
        self.widths = [reader.width for reader in readers]
        if previous := [field for agent in self.agents for field in _previous(agent, pieces.net)]:
            self.input = WithPrevious(self.input, previous, spec.choices, reward=False)
        for reader, (agent, *_) in zip(readers, self.groups, strict=True):
            layers, width = make_body(body, reader.member.width, hidden, activation)
            head = layers if isinstance(layers, MLP) else nn.Sequential(layers)
            outputs = agent.spec.continuous_size + sum(agent.spec.choices)
            self.heads.append(head.append(linear(width, outputs, gain=0.01)))

    @property
    def width(self) -> int:
        return sum(agent.spec.continuous_size + sum(agent.spec.choices) for agent in self.agents)

    def forward(self, embedding: Tensor, view: Tensors) -> Preference:
        outputs: Tensors = {}
        parts = embedding.split(self.widths, -1)
        for members, head, part in zip(self.groups, self.heads, parts, strict=True):
            output = head(part.unflatten(-1, (len(members), -1)))
            outputs |= zip((agent.name for agent in members), output.unbind(1), strict=True)
        sizes = {agent.name: agent.spec.continuous_size for agent in self.agents}
        mean = join([outputs[name][:, :size] for name, size in sizes.items()])
        scores = join([outputs[name][:, size:] for name, size in sizes.items()])
        return Preference(join([mean, scores]), mean.tanh(), masked(scores, view.get(MASK)))


def _previous(agent: Agent, net: Net) -> tuple[Field, ...]:
    """The field in which an agent is shown its own previous action, if it is."""
    name = f"{TEAM}/previous action/{agent.name}"
    return (previous_field(name, sum(agent.spec.choices)),) * net.previous[0]


def _spaces(agent: Agent) -> object:
    return tuple(
        tuple((f.path[1:], f.kind, f.shape, f.dtype, f.low, f.high) for f in fields)
        for fields in (agent.spec.observations, agent.spec.actions)
    )
