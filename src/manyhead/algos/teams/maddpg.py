"""Multi-agent DDPG (Lowe et al. 2017)."""

from dataclasses import field, replace

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import OffPolicy, Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.batch import Tensors
from manyhead.envs.actions import require_bounds
from manyhead.envs.agents import ACTING, GONE, REWARDS, STATUS, agents_of
from manyhead.envs.spec import MASK
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph
from manyhead.ops.distributions import action_vector, join, masked, relaxed_choices
from manyhead.ops.quantiles import Returns
from manyhead.pieces.actors import Preference
from manyhead.ranges import NonNegative, Positive


@algorithm
class MADDPG(OffPolicy):
    """Each agent has its own reward, and a critic of it that sees all observations and actions."""

    n_step: int = field(init=False, default=1)
    burn_in: int = field(init=False, default=0)
    priority_max_share: float = field(init=False, default=0.0)
    critic_learning_rate: Positive | None  # null follows learning_rate
    gumbel_temperature: Positive
    output_penalty: NonNegative  # on the squares of the actors' outputs, which keeps them unstuck

    joints = ("collector",)  # its rewards are part of the observation

    def build(self) -> None:
        super().build()
        specs = [agent.spec for agent in agents_of(self.spec)]
        require_bounds(self.spec, "algo=maddpg")
        if self.policy.exploration.squash:
            raise SettingError("exploration.squash must be false: a team's actor squashes.")
        # The agent that each column of a joint action vector belongs to.
        owners = [i for i, spec in enumerate(specs) for _ in range(spec.continuous_size)]
        owners += [i for i, spec in enumerate(specs) for _ in range(sum(spec.choices))]
        self.owners = nn.Buffer(torch.tensor(owners), persistent=False)
        seen = tuple(field for field in self.spec.observations if field.name != REWARDS)
        spec = replace(self.spec, observations=seen)
        self.critics = [self.pieces.make_critic(spec, len(owners)) for _ in specs]
        self.target_critics = [self.target_of(critic) for critic in self.critics]
        self.all_critics = nn.ModuleList(self.critics + self.target_critics)
        self.target_actor = self.target_of(self.policy.actor)
        clip = self.gradient_clip
        self.actor_optimizer = self.make_optimizer(self.policy.actor.parameters(), clip)
        weights = self.all_critics.parameters()
        self.critic_optimizer = self.make_optimizer(weights, clip, rate="critic_learning_rate")
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    def replayed(self, *window: Tensors) -> Replayed:
        obs, later, data = window  # the rewards must pass by the normaliser
        # Critics learn only from agents that act or are gone, so a time-out must look like acting.
        later = later | {STATUS: later[STATUS].masked_fill(later[STATUS] != GONE, ACTING)}
        scale = self.stored_scale if self.reward_range is None else self.reward_range.gain
        return super().replayed(obs, later, data | {REWARDS: later[REWARDS] * scale})

    def step(self, steps: Replayed) -> Update:
        acted = steps.view[STATUS] == ACTING  # [R, agents]
        logged = action_vector(steps.action, self.spec.continuous_size, self.spec.choices)
        logged = logged * acted[:, self.owners]
        embeddings = [steps.now(critic.reader, acted=False) for critic in self.critics]
        parts = zip(self.critics, embeddings, self.targets(steps), strict=True)
        fits = [critic.loss(join([seen, logged]), None, target) for critic, seen, target in parts]
        errors, values = (torch.stack(each, -1) * acted for each in zip(*fits, strict=True))
        self.critic_optimizer.minimize(critic_loss := steps.mean(errors.sum(-1)))  # eq. 6

        actor = self.policy.actor
        preference = actor(steps.now(actor.reader, acted=True), {})
        proposed = self.joint_action(preference, steps.view)
        gains = []
        for agent, (critic, seen) in enumerate(zip(self.critics, embeddings, strict=True)):
            joint = torch.where(self.owners == agent, proposed, logged)  # eq. 5
            gains.append(self.pieces.measure.value(critic(join([seen.detach(), joint])), {}))
        actor_loss = -steps.mean((join(gains) * acted).sum(-1))
        penalty = preference.features.square().mean() * len(gains)  # before tanh
        self.actor_optimizer.minimize(actor_loss + self.output_penalty * penalty)
        metrics = {"critic_loss": critic_loss, "actor_loss": actor_loss, "value": values.mean()}
        return metrics, errors.sum(-1).sqrt()

    @torch.no_grad()
    def targets(self, steps: Replayed) -> list[Returns]:
        """Each agent's, from the actions of every agent's target actor."""
        actor, remains = self.target_actor, steps.next_view[STATUS] != GONE
        preference = actor(steps.after(actor.reader, acted=True), {})
        joint = self.joint_action(preference, steps.next_view) * remains[:, self.owners]
        targets = []
        for agent, critic in enumerate(self.target_critics):
            future = critic.future(join([steps.after(critic.reader, acted=False), joint]))
            future = future.mixture(None)
            discount = self.gamma * remains[:, agent, None]
            atoms = steps.data[REWARDS][:, agent, None] + discount * future.atoms
            targets.append(future._replace(atoms=atoms))
        return targets

    def joint_action(self, preference: Preference, view: Tensors) -> Tensor:
        if not self.spec.choices:
            return preference.mean
        logits = masked(preference.scores, view.get(MASK))
        choices = relaxed_choices(logits, self.spec.choices, self.gumbel_temperature)
        return join([preference.mean, choices])
