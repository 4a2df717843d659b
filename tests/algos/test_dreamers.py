"""What makes each Dreamer itself."""

import math

import pytest
import torch
from matplotlib.image import imread
from support import build, iterate, replayed, run, toy

from manyhead import load_policy
from manyhead.algos.world.dreamer import Dream
from manyhead.deploy.export import export
from manyhead.envs.spec import Field
from manyhead.errors import SettingError
from manyhead.nets.decoder import Decoder
from manyhead.nets.latents import CategoricalLatent, GaussianLatent
from manyhead.nets.rssm import RSSM
from manyhead.ops.quantiles import Returns
from manyhead.ops.returns import symlog

V1, V3 = "algo=dreamer env=pendulum", "algo=dreamer_v3 env=cartpole"


def warmed(*overrides):
    return iterate(build(*overrides), 3)


def dream_of(dreamer, count=6):
    return dreamer.dream(torch.randn(count, dreamer.world.rssm.width), torch.ones(count))


def output(head, value):
    weight, bias = list(head.parameters())[-2:]
    weight.data.zero_()
    bias.data.fill_(value)


def test_the_gaussian_divergence_is_the_textbook_one():
    stats = torch.randn(2, 5, 6)
    p, q = (torch.distributions.Normal(s[:, :3], s[:, 3:].exp().log1p() + 0.1) for s in stats)
    expected = torch.distributions.kl_divergence(p, q).sum(-1)
    assert torch.allclose(GaussianLatent(3).divergence(*stats), expected, atol=1e-4)


def test_categorical_latents_are_one_hot_with_a_uniform_floor_and_a_gradient():
    latent, stats = CategoricalLatent(1, 4, 0.2), torch.tensor([[9.0, 0, -50, -50]])
    drawn = latent.draw(stats.requires_grad_().expand(20_000, 4), True)
    assert set(drawn.unique().tolist()) == {0, 1}
    assert drawn.mean(0).tolist() == pytest.approx([0.85, 0.05, 0.05, 0.05], abs=0.01)
    assert torch.autograd.grad(drawn[:, 0].sum(), stats)[0][0, 0] > 0


@pytest.mark.parametrize("algo", [V1, V3])
def test_a_divergence_within_the_free_nats_gives_no_gradient(algo):
    def slope(free):
        dreamer = warmed(algo, f"algo.free_nats={free}")
        steps = replayed(dreamer)
        return dreamer.world_optimizer.gradient(dreamer.kl_loss(dreamer.world.fit(steps), steps))

    assert slope(0).any() and not slope(1000).any()


def test_the_balance_pulls_the_prior_five_times_as_hard_as_the_posterior():
    dreamer = warmed(V3, "algo.free_nats=0")
    fit = dreamer.world.fit(steps := replayed(dreamer))
    sides = [side.detach().requires_grad_() for side in (fit.posterior, fit.prior)]
    balanced = dreamer.kl_loss(fit._replace(posterior=sides[0], prior=sides[1]), steps)
    plain = steps.mean(fit.by_step(dreamer.world.rssm.latent.divergence(*sides)))
    slopes = (torch.autograd.grad(loss, sides) for loss in (balanced, plain))
    for ours, whole, weight in zip(*slopes, (0.1, 0.5), strict=True):
        assert torch.allclose(ours, weight * whole, atol=1e-7)


def test_imagined_returns_follow_the_lambda_recursion_and_the_chance_of_going_on():
    dreamer = warmed(V1, "algo.gamma=1 algo.return_lambda=0.5")
    for head, value in (
        (dreamer.world.reward, 1),
        (dreamer.critic, 10),
        (dreamer.world.going_on, 0),
    ):
        output(head, value)
    dream = dream_of(dreamer, 1)
    assert dream.returns.tolist() == [1 + (10 + 5) / 4, 1 + (10 + 6) / 4, 1 + 10 / 2]
    assert dream.weight.tolist() == [1, 0.5, 0.25]


def test_the_actors_gradient_flows_through_the_dynamics():
    dreamer = warmed(V1)

    def slope():
        return dreamer.actor_optimizer.gradient(dream_of(dreamer).returns.sum())

    assert slope().any()
    dreamer.world.rssm.entry[0].weight.data[:, -1] = 0  # now the action changes nothing
    assert not slope().any()


def test_the_continue_head_hears_of_falls_but_not_of_time_outs():
    def falls(env):
        dreamer = iterate(build(f"algo=dreamer_v3 {env} algo.warmup=999"), 5)
        output(dreamer.world.going_on, 20)
        steps = replayed(dreamer, 200)
        return (dreamer.world.fit(steps).losses["continue_loss"] * steps.weight).max() > 1

    assert falls("env=cartpole") and not falls("env=point_goal")


def test_large_returns_are_scaled_by_their_percentiles_and_small_ones_are_not():
    def largest_gain(scale):
        dreamer, returns = build("algo=dreamer_v3 env=pendulum"), scale * torch.linspace(0, 1, 101)
        dream = Dream(None, None, returns, 0 * returns, torch.ones(101))
        return [dreamer.gain(dream, None) for _ in range(1000)][-1].max().item()

    assert largest_gain(1000) == pytest.approx(1 / 0.9, rel=1e-3)
    assert largest_gain(0.01) == pytest.approx(0.01)


def test_rewards_are_two_hot_over_bins_that_are_even_in_symlog():
    reward = build(V3).world.reward
    probs = reward.project(Returns(torch.tensor([[1234.5]])))[0]
    assert (probs > 0).sum() == 2 and probs @ reward.support == pytest.approx(1234.5)
    assert len(probs) == 255 and symlog(reward.support[-1]) == pytest.approx(20, abs=0.01)
    assert reward(torch.zeros(1, reward.input_width)).mean().abs() < 0.1


def test_observations_are_predicted_in_symlog():
    view = {"obs": torch.tensor([[math.e - 1, 1 - math.e**2, 0, 0]])}
    assert build(V3).world.decoder.targets(view)["obs"][0].tolist() == pytest.approx([1, -2, 0, 0])


def test_the_critic_is_also_drawn_to_its_slow_copy():
    dreamer = warmed(V3)
    dream = dream_of(dreamer)
    before = dreamer.critic_losses(dream)
    list(dreamer.slow_critic.parameters())[-1].data[140] += 30
    assert not torch.allclose(dreamer.critic_losses(dream), before)
    assert not torch.equal(*(next(c.parameters()) for c in (dreamer.critic, dreamer.slow_critic)))


def test_the_slow_critic_moves_by_tau():
    dreamer = warmed(V3, "algo.updates=1 algo.tau=0.25 algo.target_every_updates=1")
    slow, fast = (next(c.parameters()) for c in (dreamer.slow_critic, dreamer.critic))
    before = slow.add_(1).clone()
    iterate(dreamer, 1)
    assert torch.allclose(slow, before.lerp(fast, 0.25)) and not torch.equal(slow, before)


def test_an_advantage_makes_a_choice_likelier_and_filler_sets_no_scale():
    dreamer = warmed(V3)
    dream, policy = dream_of(dreamer), dreamer.policy
    distribution = policy.exploration.distribution(policy.actor(dream.states, {}))
    weight = torch.arange(len(dream.values)) % 2
    dream = dream._replace(returns=dream.values + 1 + 1e6 * (1 - weight), weight=weight)
    gain = dreamer.gain(dream, distribution)
    assert torch.allclose(gain[1::2], distribution.log_prob(dream.samples)[1::2], atol=1e-3)


def test_imagined_returns_equal_the_papers_weighted_sum():
    dreamer = warmed(V1, "algo.gamma=0.9 algo.return_lambda=0.8")
    world, start = dreamer.world, torch.randn(1, dreamer.world.rssm.width)
    states = torch.randn(4, *start.shape)
    world.dream = lambda *_: (states, torch.zeros(3, 1, 1))
    rewards, values = (head(states[:, 0]).mean()[:, 0] for head in (world.reward, dreamer.critic))
    goes_on = 0.9 * world.going_on(states[:, 0]).sigmoid()[:, 0]
    reach = torch.cat([torch.ones(1), goes_on[1:]]).cumprod(0)
    after = [(reach[:k] * rewards[1 : k + 1]).sum() + reach[k] * values[k] for k in (1, 2, 3)]
    expected = 0.2 * after[0] + 0.2 * 0.8 * after[1] + 0.8**2 * after[2]
    assert torch.allclose(dreamer.dream(start, torch.ones(1)).returns[0], expected, atol=1e-6)


@pytest.mark.parametrize("loss", ["reward_loss", "continue_loss"])
def test_a_steps_outcome_is_read_from_the_state_after_it(loss):
    dreamer = warmed(V1)
    steps = replayed(dreamer, 1)
    seen = steps.whole["obs"].requires_grad_()
    (slope,) = torch.autograd.grad(dreamer.world.fit(steps).losses[loss][0], seen)
    assert slope[1].any() and not slope[2:].any()


def test_replay_rebuilds_the_states_that_acting_had():
    dreamer = build(V3, "algo.warmup=999 net.normalize=false")
    dreamer.world.rssm.is_noisy = False
    rows, weights = iterate(dreamer, 4).replay.draw(16)
    window = dreamer.replay.read(rows, weights)
    steps, ring = dreamer.replayed(*window), dreamer.replay.ring
    states = dreamer.world.fit(steps).states
    for time in range(3):
        goes_on = steps.data["valid"].view(-1, 16)[time + 1]
        stored = ring.extras(ring.shifted(rows, time + 1))["memory"][:, :-2]  # less the action
        assert torch.allclose(states.view(4, 16, -1)[time][goes_on], stored[goes_on], atol=1e-5)


@pytest.mark.parametrize("shape", [(64, 64, 3), (4, 21, 30), (5, 5)])
def test_images_of_any_size_are_painted_back(shape):
    net, fields = build(V3).pieces.net, [Field("obs", (), "image", shape, "uint8", (0,), (255,))]
    decoder = Decoder(net, fields, rssm := RSSM(net, fields, 2))
    wanted = decoder.targets({"obs": torch.zeros(2, *shape)})["obs"]
    assert decoder(torch.zeros(2, rssm.width))["obs"].shape == wanted.shape


@pytest.mark.parametrize("algo", ["dreamer", "dreamer_v3"])
def test_a_dict_with_an_image_trains_shows_its_futures_and_exports(tmp_path, algo):
    run(tmp_path, f"algo={algo} steps=72", toy("Cockpit"))
    assert imread(tmp_path / "futures.png").std() > 0
    assert export(load_policy(tmp_path), tmp_path / "policy.pt2")[1] <= 1e-5


def test_a_size_preset_sets_the_model():
    dreamer = build("algo=dreamer_v3 env=catch net=rssm_xs tuned=none", tiny=False)
    assert (dreamer.world.rssm.size, dreamer.world.rssm.latent.size) == (256, 1024)


def test_masks_are_refused():
    with pytest.raises(SettingError, match="imagined state"):
        build("algo=dreamer_v3 env=tictactoe")


@pytest.mark.parametrize("algo", ["dreamer", "dreamer_v3"])
def test_the_first_posterior_of_a_window_is_held_to_its_prior(algo):
    dreamer = iterate(build(f"algo={algo} algo.free_nats=0"), 1)
    fit = dreamer.world.fit(steps := replayed(dreamer))
    posterior = fit.posterior.detach().requires_grad_()
    dreamer.kl_loss(fit._replace(posterior=posterior), steps).backward()
    assert len(posterior) == len(steps.action) + 8 and posterior.grad[:8].flatten(1).any(1).all()
