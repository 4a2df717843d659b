"""The maths, against published vectors and plain loops."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import tensor
from torch.testing import assert_close

from manyhead.nets.moments import Normalizer
from manyhead.ops.distributions import Choices, Normal, sample_choices
from manyhead.ops.quantiles import Returns, energy_distance, midpoints, quantile_huber, quantile_l1
from manyhead.ops.returns import gae, lambda_returns, rescale, standardize, unrescale
from manyhead.optim.adam import Adam


@settings(deadline=None, derandomize=True)
@given(st.integers(1, 20), st.floats(0, 1), st.floats(0, 1), st.integers(0, 999))
def test_gae_and_lambda_returns_equal_a_loop(steps, gamma, lam, seed):
    torch.manual_seed(seed)
    reward, value, next_value = torch.randn(3, steps, 2)
    terminated, truncated = torch.rand(2, steps, 2) < 0.2
    done, discount = terminated | truncated, gamma * ~terminated
    next_value[:-1] = torch.where(done[:-1], next_value[:-1], value[1:])
    expected, carried = torch.zeros(steps, 2), torch.zeros(2)
    for t in reversed(range(steps)):
        delta = reward[t] + discount[t] * next_value[t] - value[t]
        expected[t] = carried = delta + gamma * lam * carried * ~done[t]
    assert_close(gae(reward, discount, done, value, next_value, lam), expected)
    returns = lambda_returns(reward, discount, done, next_value[..., None], lam)
    assert_close(returns[..., 0], expected + value)


def test_sr_lambda_carries_a_terminal_reward_back():
    done = tensor([[False], [False], [True]])
    atoms, keep = torch.full((3, 1, 4), 7.0), torch.ones(3, 1, 4, dtype=torch.bool)
    targets = lambda_returns(tensor([[1.0], [1], [10]]), 1.0 * ~done, done, atoms, keep)
    assert targets[:, 0].tolist() == [[12] * 4, [11] * 4, [10] * 4]


def test_quantile_losses_match_the_published_vector():
    atoms, target = tensor([[1.0, 2, 3, 4]]), Returns(tensor([[0, 2.5, 3, 6]]))
    assert quantile_l1(atoms, midpoints(4), target).item() == pytest.approx(0.6875)
    assert quantile_huber(atoms, midpoints(4), target, 1).item() == pytest.approx(0.5176, abs=1e-4)
    assert energy_distance(atoms, target).item() == pytest.approx(0.4375)


@pytest.mark.parametrize("kappa", [None, 0.3, 1.0])
@pytest.mark.parametrize("weighted", [False, True])
def test_quantile_losses_and_gradients_equal_all_pairs(kappa, weighted):
    atoms, taus = (100 + torch.randn(5, 7)).requires_grad_(), torch.rand(5, 7)
    target = Returns(
        100 + 2 * torch.randn(5, 11), torch.rand(5, 11).softmax(-1) if weighted else None
    )
    expected = torch.zeros(5)
    for i in range(7):
        for j in range(11):
            u = target.atoms[:, j] - atoms[:, i]
            size = u.abs()
            if kappa:
                size = torch.where(size <= kappa, u**2 / 2, kappa * (size - kappa / 2))
            expected += (taus[:, i] - 1.0 * (u < 0)).abs() * size * target.masses()[..., j] / 7
    loss = quantile_huber(atoms, taus, target, kappa) if kappa else quantile_l1(atoms, taus, target)
    assert_close(loss, expected)
    assert_close(*(torch.autograd.grad(each.sum(), atoms)[0] for each in (loss, expected)))


def test_adam_equals_torchs_with_clipping():
    ours, theirs = torch.nn.Linear(3, 2), torch.nn.Linear(3, 2)
    theirs.load_state_dict(ours.state_dict())
    optimizer, reference = (
        Adam(ours.parameters(), 0.1, 0.5),
        torch.optim.Adam(theirs.parameters(), 0.1),
    )
    for rows in torch.randn(10, 4, 3):
        optimizer.minimize(ours(rows).square().sum())
        reference.zero_grad()
        theirs(rows).square().sum().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        reference.step()
    assert_close(ours.state_dict(), theirs.state_dict())


def test_distributions_equal_torchs():
    mean, log_std, sample = torch.randn(3, 5, 2)
    ours, old = Normal(mean, log_std), Normal(sample, mean)
    theirs = torch.distributions.Normal(mean, log_std.exp())
    assert_close(ours.log_prob(sample), theirs.log_prob(sample).sum(-1))
    assert_close(ours.entropy(), theirs.entropy().sum(-1))
    divergence = torch.distributions.kl_divergence(
        torch.distributions.Normal(sample, mean.exp()), theirs
    )
    assert_close(ours.kl_from(old.parameters()), divergence.sum(-1))
    squashed = torch.distributions.TransformedDistribution(
        theirs, torch.distributions.TanhTransform()
    )
    expected = squashed.log_prob(sample.tanh()).sum(-1)
    assert_close(Normal(mean, log_std, True, 0).log_prob(sample), expected, atol=1e-3, rtol=1e-4)


def test_choices_are_drawn_at_their_probabilities():
    logits = tensor([0.2, 0.8, 0.1, 0.3, 0.6]).log().expand(20_000, 5)
    drawn = sample_choices(logits, (2, 3))
    assert_close(drawn.mean(0), tensor([0.8, 1.5]), atol=0.02, rtol=0)
    assert Choices(logits[:1], (2, 3)).log_prob(tensor([[1.0, 2]])).exp().item() == pytest.approx(
        0.48
    )


def test_the_normaliser_merges_batches_and_skips_filler():
    rows, valid = 1000 + torch.randn(60, 3), torch.rand(60) < 0.7
    normalizer = Normalizer((3,))
    for part in zip(rows.chunk(6), valid.chunk(6), strict=True):
        normalizer.update(*part)
    assert_close(normalizer.mean, rows[valid].double().mean(0))
    assert_close(normalizer.variance, rows[valid].double().var(0, correction=0))


def test_constant_advantages_standardise_to_zero():
    assert standardize(torch.full((4,), 3.0), torch.ones(4)).tolist() == [0] * 4


def test_value_rescaling_has_its_inverse():
    values = tensor([-5000.0, -3, 0, 0.01, 8, 1e4])
    assert rescale(tensor(8.0)).item() == pytest.approx(2.008)
    assert_close(unrescale(rescale(values)), values, atol=1e-5, rtol=1e-5)


def test_the_energy_distance_of_few_draws_is_least_at_the_true_spread():
    spread = torch.ones((), requires_grad=True)
    distance = energy_distance(
        spread * torch.randn(20_000, 4), Returns(torch.randn(20_000, 4)), drawn=True
    )
    assert abs(torch.autograd.grad(distance.mean(), spread)[0]) < 0.02
