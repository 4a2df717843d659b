"""State-dependent exploration."""

import pytest
import torch
from support import build, iterate, toy
from torch.testing import assert_close

from manyhead.errors import SettingError
from manyhead.pieces.actors import Preference

CONSTANT = toy("Counter", constant=True, length=100) + " net.normalize=false exploration=gsde"


def gsde(overrides=""):
    settings = "algo=ppo exploration=gsde actor.hidden=[3] exploration.log_std_init=0"
    return build(settings, toy("Spaces", action="box"), overrides).policy.exploration


def preference(features):
    return Preference(features, torch.zeros(len(features), 2), features[:, :0])


def test_the_gradient_of_the_scale_is_the_analytic_one():
    exploration, features = gsde(), torch.rand(2, 3) + 0.5
    noise = exploration.explore(preference(features), {"noise": torch.randn(2, 3, 2)}).detach()
    log_prob = exploration.distribution(preference(features)).log_prob(noise).mean()
    sigma = (features.square() @ torch.ones(3, 2)).sqrt()
    expected = (((noise**2 - sigma**2) / sigma**4)[:, None] * features.square()[..., None]).mean(0)
    assert_close(torch.autograd.grad(log_prob, exploration.log_std)[0], expected)


def test_samples_have_the_spread_that_the_likelihood_assumes():
    exploration, features = gsde(), torch.rand(1, 3).expand(20_000, 3)
    exploration.log_std.data.normal_()
    state = exploration.renew(exploration.initial(20_000), None, 0)
    spread = exploration.distribution(preference(features)).log_std.exp()[0]
    assert_close(exploration.explore(preference(features), state).std(0), spread, rtol=0.03, atol=0)


def test_expln_matches_its_values_and_has_finite_gradients():
    exploration = gsde("exploration.expln=true")
    exploration.log_std.data = torch.tensor([[-2.0, 0], [1, 3], [-1, -5]])
    scale = exploration.scale()
    assert_close(scale[:2].flatten(), torch.tensor([0.13534, 1, 1.69315, 2.38629]))
    assert torch.autograd.grad(scale.sum(), exploration.log_std)[0].isfinite().all()


def test_without_full_std_the_actions_share_a_scale():
    assert gsde("exploration.full_std=false").log_std.shape == (3, 1)


@pytest.mark.parametrize("learn", [False, True])
def test_the_spread_trains_the_features_only_on_request(learn):
    features = torch.rand(2, 3, requires_grad=True)
    gsde(f"exploration.learn_features={learn}").distribution(
        preference(features)
    ).entropy().sum().backward()
    assert (features.grad is not None) == learn


def test_zero_features_have_a_finite_log_probability():
    assert gsde().distribution(preference(torch.zeros(1, 3))).log_prob(torch.zeros(1, 2)).isfinite()


@pytest.mark.parametrize("algo", ["ppo", "sac"])
def test_noise_holds_for_its_period_across_calls_and_differs_between_copies(algo):
    collector = build(f"algo={algo} exploration.sample_period=4", CONSTANT).collector
    actions = torch.cat([collector.collect(1)[0].action for _ in range(12)]).view(3, 4, 2)
    assert (actions == actions[:, :1]).all() and len(actions.unique()) == 6


@pytest.mark.parametrize(("actions", "distinct"), [("policy", 6), ("uniform", 24)])
def test_warm_up_can_use_gsde(actions, distinct):
    algorithm = iterate(
        build(f"algo=sac algo.warmup=100 algo.warmup_actions={actions}", CONSTANT), 1
    )
    ring = algorithm.replay.ring
    assert len(ring.columns["action"][ring.is_step].unique()) == distinct


@pytest.mark.parametrize("expln", [False, True])
@pytest.mark.parametrize(
    ("algo", "squash"),
    [("sac", True), ("a2c", True), ("a2c", False), ("ppo", True), ("ppo", False)],
)
def test_the_environment_gets_the_stored_action_within_its_bounds(algo, squash, expln):
    options = f"exploration.squash={squash} exploration.expln={expln} exploration.log_std_init=1"
    algorithm = iterate(build(f"algo={algo}", CONSTANT, options), 3)
    env, received = algorithm.task.env.backend.envs[0], []
    step = env.step
    env.step = lambda action: received.append(action[0]) or step(action)
    stored = algorithm.collector.collect(200)[0].action[:, 0, 0]
    assert_close(torch.tensor(received), 4 + 2 * stored.clamp(-1, 1))
    assert (stored.abs().max() <= 1) == squash and min(received) < 2.2 and max(received) > 5.8


def test_discrete_actions_are_refused():
    with pytest.raises(SettingError, match="exploration=gsde is for actions that are continuous"):
        build("algo=ppo env=cartpole exploration=gsde")
