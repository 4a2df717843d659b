"""QMIX (Rashid et al. 2018), and with another mixer, VDN."""

from itertools import accumulate
from typing import Literal

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import OffPolicy, Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.envs.agents import ACTING, GONE, STATE, STATUS, agents_of
from manyhead.envs.spec import MASK
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph
from manyhead.nets.encoder import Encoder
from manyhead.nets.mixers import MIXERS
from manyhead.nets.net import FeatureExtractor
from manyhead.ops.distributions import argmax_choices, masked
from manyhead.ranges import Count


@algorithm
class QMIX(OffPolicy):
    """Q-learning on a mix of the agents' utilities, which are the actor's scores."""

    mixer: Literal["qmix", "vdn"]
    mixer_width: Count
    double_q: bool

    def build(self) -> None:
        super().build()
        agents, fields = agents_of(self.spec), self.spec.observations
        for agent in agents:
            if agent.spec.action_kind != "discrete":
                raise SettingError(f"QMIX needs one Discrete action from '{agent.name}'.")
        # With no global state, the mixer sees every agent's observation.
        state = [
            field for field in fields if field.name.startswith(STATE)
        ] or self.spec.actor_fields
        self.state_reader = FeatureExtractor(Encoder(state, self.pieces.net.channels))
        self.status_reader = FeatureExtractor(
            Encoder([f for f in fields if f.name == STATUS], "auto")
        )
        self.mix = MIXERS[self.mixer](len(agents), self.state_reader.width, self.mixer_width)
        self.target_actor = self.target_of(self.policy.actor)
        self.target_mix = self.target_of(self.mix)
        self.target_state_reader = self.target_of(self.state_reader)
        self.optimizer = self.make_optimizer(self.source_weights, self.gradient_clip)
        starts = list(accumulate(self.spec.choices[:-1], initial=0))
        self.first_options = nn.Buffer(torch.tensor(starts), persistent=False)
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    def step(self, steps: Replayed) -> Update:
        value = self.values(steps)
        error = value - self.targets(steps)
        self.optimizer.minimize(loss := steps.mean(error.square()))  # eq. 6
        return {"critic_loss": loss, "value": steps.mean(value)}, error.abs()

    def values(self, steps: Replayed) -> Tensor:
        actor = self.policy.actor
        scores = actor(steps.now(actor.reader, acted=True), {}).scores
        acted = steps.now(self.status_reader, acted=False)[:, ACTING::3]
        state = steps.now(self.state_reader, acted=False)
        return self.mix(self.utilities(scores, steps.action) * acted, state)

    @torch.no_grad()
    def targets(self, steps: Replayed) -> Tensor:
        scores, *online = (
            actor(steps.after(actor.reader, acted=True), {}).scores
            for actor in [self.target_actor] + [self.policy.actor] * self.double_q
        )
        judged = masked(online[0] if online else scores, steps.next_view.get(MASK))
        utilities = self.utilities(scores, argmax_choices(judged, self.spec.choices))
        remains = 1 - steps.after(self.status_reader, acted=False)[:, GONE::3]
        state = steps.after(self.target_state_reader, acted=False)
        future = self.target_mix(utilities * remains, state)
        return steps.data["reward"] + steps.data["discount"] * future

    def utilities(self, scores: Tensor, action: Tensor) -> Tensor:
        """[R, agents]: the score of each agent's choice."""
        return scores.gather(1, action.long() + self.first_options)
