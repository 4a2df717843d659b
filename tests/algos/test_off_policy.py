"""What makes each replay-based algorithm itself."""

import math

import pytest
import torch
from support import build, env_for, in_process, iterate, replayed, toy
from torch import nn, tensor
from torch.testing import assert_close

from manyhead.algos.off_policy.replayed import ReplayedSequences
from manyhead.config.catalog import fits
from manyhead.config.compose import compose
from manyhead.errors import SettingError
from manyhead.nets.mlp import ACTIVATIONS
from manyhead.ops.distributions import FORBIDDEN
from manyhead.ops.quantiles import Returns, midpoints
from manyhead.ops.returns import rescale

STEADY = "algo.gamma=0.5 algo.n_step=1 algo.warmup=999 net.normalize=false"
CHOICES, CONTINUOUS = toy("Counter", action="discrete"), toy("Counter")


def predict(critic, atoms):
    """Make a critic predict `atoms` [options, K] everywhere."""
    critic.forward = lambda inputs: Returns(tensor(atoms).expand(len(inputs), -1, -1))


@pytest.mark.parametrize(("algo", "future"), [("simple_q", 8), ("dqn", 2)])
def test_double_q_lets_the_online_network_choose(algo, future):
    algorithm = iterate(build(f"algo={algo} algo.reward_scale=3", STEADY, CHOICES), 1)
    predict(algorithm.critic, [[9.0], [0], [0]])
    predict(algorithm.target, [[2.0], [8], [4]])
    assert algorithm.targets(replayed(algorithm)).atoms.unique().tolist() == [3 + 0.5 * future]


@pytest.mark.parametrize(("measure", "atoms"), [("mean", [-1, 6]), ("cvar", [1.5, 2])])
def test_quantile_targets_follow_the_action_that_the_measure_prefers(measure, atoms):
    algorithm = iterate(build(f"algo=qrdqn measure={measure}", STEADY, CHOICES), 1)
    predict(algorithm.target, [[1.0, 2], [-4, 10], [0, 0]])
    assert algorithm.targets(replayed(algorithm)).atoms[0].tolist() == atoms


def test_targets_never_use_an_illegal_action():
    algorithm = iterate(build("algo=simple_q", STEADY, toy("Masked", actions=3)), 1)
    predict(algorithm.target, [[0.0], [2], [4]])
    steps = replayed(algorithm, 50)
    expected = 1 + steps.data["discount"] * 2 * steps.next_view["action_mask"].float().argmax(-1)
    assert_close(algorithm.targets(steps).mean(), expected)


def test_dueling_advantages_average_to_the_value_stream():
    head, inputs = build("algo=dqn env=cartpole").critic.head, torch.randn(5, 4)
    assert_close(head(inputs).mean(1), head.value(head.body(inputs))[:, 0])


def test_an_implicit_critic_learns_the_quantile_function():
    critic = build("algo=iqn env=cartpole critic.loss=l1 critic.hidden=[32,32]").critic
    optimizer, inputs, choice = (
        torch.optim.Adam(critic.parameters(), 3e-3),
        torch.ones(64, 4),
        torch.zeros(64),
    )
    for _ in range(400):
        optimizer.zero_grad()
        critic.loss(inputs, choice, Returns(torch.rand(64, 32)))[0].mean().backward()
        optimizer.step()
    atoms, taus = critic.quantiles(inputs[:1], 200, "uniform")
    assert (atoms[:, 0] - taus).abs().mean() < 0.05
    assert critic.quantiles(inputs, 1, "midpoints")[1].tolist() == [[0.5]]


def test_rainbow_explores_by_learned_weight_noise_and_evaluates_without():
    algorithm = build(
        "algo=rainbow net.normalize=false", toy("Counter", constant=True, action="discrete")
    )
    assert len(algorithm.collector.collect(30, "best")[0].action.unique()) == 1
    assert len(algorithm.collector.collect(30)[0].action.unique()) == 3
    layer = algorithm.policy.exploration.layers[0]
    before = layer.weight_std.clone()
    iterate(algorithm, 2)
    assert not torch.equal(before, layer.weight_std)


def test_epsilon_falls_with_environment_steps():
    algorithm = build("algo=dqn env=cartpole exploration.decay_steps=96 exploration.end=0.2")
    seen = [iterate(algorithm, 1).policy.exploration.epsilon.item() for _ in range(6)]
    assert seen == pytest.approx([1, 0.8, 0.6, 0.4, 0.2, 0.2])


def test_held_random_actions_repeat_and_epsilon_is_still_their_share():
    policy = build("algo=iqn env=cartpole exploration.start=0.4").policy
    explore, state, first = policy.exploration, policy.initial(2000), torch.zeros(2000, dtype=bool)
    preference = policy.actor(torch.zeros(2000, 4), {})
    greedy, masked = (
        preference._replace(scores=torch.tensor([[0, other]]).expand(2000, 2))
        for other in (-1.0, FORBIDDEN)
    )
    actions = []
    for tick in range(200):
        state = policy.renew(state, first, tick)
        actions.append(explore.explore(greedy, state)[:, 0])
        assert not explore.explore(masked, state).any()
    actions = torch.stack(actions)
    assert actions.mean() == pytest.approx(0.2, abs=0.02)
    assert actions[1:][actions[:-1] == 1].mean() > 0.75  # 0.2 without holding


def test_targets_are_copied_at_the_period_asked_for():
    settings = "env.count=3 algo.steps_per_env=4 algo.updates=12 algo.target_every_updates=50 algo.warmup=0"
    algorithm, synced = build("algo=simple_q env=cartpole", settings), []
    move = algorithm.move_targets
    algorithm.move_targets = lambda share: (move(share), synced.append(algorithm.updates_done))
    iterate(algorithm, 25)
    assert synced == [50, 100, 150, 200, 250, 300]
    assert_close(algorithm.target.state_dict(), algorithm.critic.state_dict(), atol=0, rtol=0)


def test_dropout_and_batch_norm_are_live_only_in_updates(monkeypatch):
    def layers():
        return nn.Sequential(nn.BatchNorm1d(8), nn.Dropout(0.5))

    monkeypatch.setitem(ACTIVATIONS, "relu", layers)
    algorithm = iterate(build("algo=simple_q env=cartpole algo.updates=2"), 3)
    inputs = torch.ones(1, 4)
    assert torch.equal(algorithm.critic(inputs).atoms, algorithm.critic(inputs).atoms)
    assert algorithm.critic.head.body[1][0].num_batches_tracked == 4
    assert_close(algorithm.target.state_dict(), algorithm.critic.state_dict())


@pytest.mark.parametrize(
    "algo", [name for name, entry in fits()["algo"].items() if entry["buffer"]]
)
def test_every_algorithm_sets_priorities_and_obeys_weights(algo):
    env = CONTINUOUS if "box" in fits()["algo"][algo]["actions"] else CHOICES
    env = env_for(algo) if algo in fits()["needs"] else env
    algorithm = iterate(build(f"algo={algo} buffer=prioritized", env, in_process(algo)), 3)
    assert len(set(algorithm.replay.tree.leaves)) > 4
    steps = replayed(algorithm)
    steps.weight.zero_()
    metrics, _ = (
        algorithm.step(steps, True)
        if algo in ("td3", "ddpg", "apex_ddpg")
        else algorithm.step(steps)
    )
    assert metrics["critic_loss"] == 0


def test_r2d2_replays_the_memory_that_acted_and_burns_in_without_gradient():
    algorithm = build("algo=r2d2 env=recall algo.burn_in=3", STEADY)
    iterate(algorithm, 4)
    rows, weights = algorithm.replay.draw(64)
    window = algorithm.replay.read(rows, weights)
    window[1]["obs"].requires_grad_()
    steps = ReplayedSequences(algorithm.policy, algorithm.window, *window)
    embedding, ring = steps.now(algorithm.critic.reader, acted=True), algorithm.replay.ring
    goes_on = steps.data["valid"][64:128]
    stored = ring.extras(ring.shifted(rows, 1))["memory"][:, :4]
    assert_close(embedding[:64, :4][goes_on], stored[goes_on])
    gradient = torch.autograd.grad(embedding.sum(), window[1]["obs"])[0]
    assert not gradient[: 3 * 64].any() and gradient[3 * 64 : 4 * 64].all()


def test_r2d2_rescales_values_and_mixes_priorities():
    algorithm = iterate(build("algo=r2d2", STEADY, toy("Counter", action="discrete", length=99)), 2)
    predict(algorithm.target, [[rescale(tensor(14.0)).item()]] * 3)
    steps = replayed(algorithm, 1)
    assert algorithm.targets(steps).atoms[0].item() == pytest.approx(2.008)  # h(1 + 14 / 2)
    steps.data["valid"] = tensor([True, True, False, False])
    assert steps.priorities(tensor([1.0, 3, 9, 9]), 0.9).item() == pytest.approx(0.9 * 3 + 0.1 * 2)


def test_rnnsac_gives_the_actor_and_each_critic_a_memory_of_its_own():
    algorithm = build("algo=rnnsac env=recall")
    cells = [
        algorithm.policy.actor.reader.cell,
        *(c.reader.cell for c in algorithm.critics.critics),
    ]
    before = [cell.weight_hh.clone() for cell in cells]
    iterate(algorithm, 3)
    assert len(set(cells)) == 3
    assert not any(
        torch.equal(cell.weight_hh, old) for cell, old in zip(cells, before, strict=True)
    )


def test_td3_takes_the_lower_critic_at_a_smoothed_action():
    algorithm = iterate(build("algo=td3 algo.target_noise=5", STEADY, CONTINUOUS), 1)
    low, high = algorithm.target_critics.critics
    predict(high, [[9.0]])
    low.forward = lambda inputs: Returns(inputs[:, None, -1:])  # Q is the action
    actions = 2 * (algorithm.targets(replayed(algorithm, 100)).mean() - 1)
    assert actions.max().item() == pytest.approx(0.5, abs=0.1)
    assert actions.min().item() == pytest.approx(-0.5, abs=0.1)


@pytest.mark.parametrize(("algo", "critics", "actor_steps"), [("td3", 2, 3), ("ddpg", 1, 6)])
def test_only_td3_twins_the_critic_and_delays_the_actor(algo, critics, actor_steps):
    algorithm = iterate(build(f"algo={algo}"), 3)
    assert len(algorithm.critics.critics) == critics
    assert (algorithm.critic_optimizer.steps, algorithm.actor_optimizer.steps) == (6, actor_steps)


def test_ddpg_moves_both_targets_by_tau():
    algorithm = build("algo=ddpg algo.tau=0.25 algo.target_every_updates=1")
    nn.utils.vector_to_parameters(torch.ones(9999), algorithm.source_weights)
    nn.utils.vector_to_parameters(torch.zeros(9999), algorithm.target_weights)
    algorithm.updates, algorithm.next_update = 1, lambda: lambda *_: ({}, None)
    algorithm.store(algorithm.collector.collect(4)[0])
    algorithm.improve()
    for target in (algorithm.target_actor, algorithm.target_critics):
        assert nn.utils.parameters_to_vector(target.parameters()).unique().tolist() == [0.25]


@pytest.mark.parametrize(("noise", "correlation"), [("ou", 0.85), ("gaussian", 0)])
def test_only_ou_noise_is_correlated_in_time(noise, correlation):
    algorithm = build(f"algo=ddpg exploration={noise}", toy("Counter", constant=True, length=-1))
    actions = algorithm.collector.collect(2000)[0].action[:, 0, 0]
    measured = torch.stack([actions[1:], actions[:-1]]).corrcoef()[0, 1].item()
    assert measured == pytest.approx(correlation, abs=0.06)


def test_discrete_sac_backs_up_the_exact_soft_value():
    algorithm = iterate(build("algo=sac", STEADY, CHOICES), 1)
    algorithm.policy.actor.output.weight.data.zero_()
    first, second = algorithm.target_critics.critics
    predict(first, [[3.0], [0], [9]])
    predict(second, [[6.0], [3], [6]])
    target = algorithm.targets(replayed(algorithm), tensor(2.0)).mean()
    assert_close(target, torch.full((8,), 1 + 0.5 * (3 + 2 * math.log(3))))


def test_sac_backs_up_the_entropy_of_the_squashed_policy():
    bounds = "exploration.min_log_std=-5 exploration.max_log_std=-3"
    algorithm = iterate(build("algo=sac", bounds, STEADY, CONTINUOUS), 1)
    for critic in algorithm.target_critics.critics:
        predict(critic, [[0.0]])
    entropy = 2 * (algorithm.targets(replayed(algorithm, 5000), tensor(1.0)).mean().mean() - 1)
    assert entropy.item() == pytest.approx(0.5 * math.log(2 * math.pi * math.e) - 3, abs=0.05)


@pytest.mark.parametrize(
    ("overrides", "sign"),
    [
        ("algo.target_entropy=5", 1),
        ("algo.target_entropy=-5", -1),
        ("algo.learn_entropy_coeff=false", 0),
    ],
)
def test_alpha_moves_the_entropy_towards_its_target(overrides, sign):
    assert (iterate(build("algo=sac algo.entropy_coeff=1", overrides), 3).alpha - 1).sign() == sign


@pytest.mark.parametrize(("target", "each"), [("auto", -1), ("half", -0.5)])
def test_the_named_entropy_targets_follow_the_size_of_the_action(target, each):
    algorithm = build(f"algo=sac algo.target_entropy={target}", CONTINUOUS)
    assert algorithm.wanted_entropy({}) == each * algorithm.spec.continuous_size


@pytest.mark.parametrize(("steps", "warmup"), [(15_000, 1000), (60_000, 3000), (10**6, 5000)])
def test_sac_warms_up_for_longer_in_a_longer_run(steps, warmup):
    assert compose(["algo=sac", "tuned=none", f"steps={steps}"])["algo"]["warmup"] == warmup


def test_tqc_pools_atoms_and_drops_the_highest():
    algorithm = iterate(build("algo=tqc algo.dropped_quantiles=1", STEADY, CONTINUOUS), 1)
    first, second = algorithm.target_critics.critics
    predict(first, [[0.0, 2, 4]])
    predict(second, [[6.0, 8, 10]])
    assert algorithm.targets(replayed(algorithm), tensor(0.0)).atoms[0].tolist() == [1, 2, 3, 4]
    with pytest.raises(SettingError, match="dropped_quantiles=5"):
        build("algo=tqc algo.dropped_quantiles=5")


@pytest.mark.parametrize(("algo", "env"), [("iqn", CHOICES), ("sac critic=implicit", CONTINUOUS)])
def test_a_lucky_draw_of_tau_does_not_choose_the_target(algo, env):
    algorithm = iterate(build(f"algo={algo}", STEADY, env), 1)
    critics = [algorithm.target] if algo == "iqn" else algorithm.target_critics.critics
    for critic in critics:  # every action and critic is exactly N(0, 1)

        def quantiles(inputs, count, mode, critic=critic):
            shape = len(inputs), critic.options, count
            taus = torch.rand(shape) if mode == "uniform" else midpoints(count).expand(shape)
            return torch.special.ndtri(taus.clamp(1e-6, 1 - 1e-6)), taus

        critic.quantiles = quantiles
    alpha = () if algo == "iqn" else (tensor(0.0),)
    target = algorithm.targets(replayed(algorithm, 4000), *alpha)
    assert target.atoms.mean().item() == pytest.approx(1, abs=0.02)
