"""MAML and MB-MPO."""

import numpy as np
import pytest
import torch
from support import assert_same, build, iterate, rows_of, run, toy
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from manyhead import load_policy
from manyhead.algos.meta.dynamics import GOLDEN_RATIO, Dynamics
from manyhead.algos.meta.family import Experience
from manyhead.batch import map_values
from manyhead.envs.toy.tasks import PendulumMass, PointGoal
from manyhead.errors import SettingError

MAML = "algo=maml env=point_goal algo.inner_learning_rate=0.5"
MBMPO = "algo=mbmpo env=pendulum"


def gradient_error(*overrides):
    """Of the meta-gradient along random directions, against central differences."""
    maml = build(MAML, "algo.clip_ratio=10", *overrides)
    stages = [
        Experience(*(map_values(torch.Tensor.double, x) for x in s)) for s in maml.work().data[0]
    ]
    weights = list(maml.double().policy.parameters())
    start = parameters_to_vector(weights).detach()
    start = start + 0.05 * torch.randn_like(start)

    def loss(point):
        vector_to_parameters(point, weights)
        return maml.meta_loss(stages)[0]

    gradient, directions = maml.optimizer.gradient(loss(start)), torch.randn(5, len(start)).double()
    slopes = torch.stack(
        [(loss(start + 1e-6 * d) - loss(start - 1e-6 * d)) / 2e-6 for d in directions]
    )
    return (directions @ gradient - slopes).norm() / slopes.norm()


@pytest.mark.parametrize("steps", [1, 2])
def test_the_meta_gradient_matches_finite_differences(steps):
    assert gradient_error(f"algo.inner_steps={steps}") < 1e-6


def test_first_order_leaves_out_the_inner_steps_own_gradient():
    assert gradient_error("algo.first_order=true") > 1e-2
    assert gradient_error("algo.first_order=true algo.inner_learning_rate=1e-7") < 1e-4


def test_the_inner_kl_penalty_adds_the_drift_from_the_policy_that_acted():
    maml = build(MAML, "algo.inner_kl_penalty=7")
    stages = maml.work().data[0]
    maml.policy.actor.output.bias.data += 0.3
    loss, metrics = maml.meta_loss(stages)
    assert metrics["inner_kl"] > 0.01
    assert torch.allclose(loss, metrics["policy_loss"] + 7 * metrics["inner_kl"])


def test_the_bounds_penalty_is_the_squared_overshoot_of_the_unadapted_mean():
    maml = build(MAML, "algo.inner_kl_penalty=0 algo.bounds_coeff=7")
    maml.policy.actor.output.weight.data.zero_()
    maml.policy.actor.output.bias.data = torch.tensor([-3, 0.5])
    loss, metrics = maml.meta_loss(maml.work().data[0])
    assert (loss - metrics["policy_loss"]).item() == pytest.approx(7 * 2**2)


def test_a_tasks_step_is_the_one_that_it_would_take_alone():
    maml = build(MAML, "env.count=6 algo.copies_per_task=2")
    family, before = maml.family, maml.work().data[0][0]
    together, _ = family.adapt(family.unadapted(3), before, 0.5)
    own = Experience(*(map_values(lambda rows: rows[1:2], part) for part in before))
    alone, _ = family.adapt(family.unadapted(1), own, 0.5)
    assert all(torch.allclose(together[name][1], alone[name][0], atol=1e-6) for name in alone)
    assert not torch.allclose(*together["policy.actor.output.bias"][:2])


def test_the_second_rollout_is_fresh_and_from_the_adapted_weights():
    maml = build(MAML)
    work = maml.work()
    (before, after), batches = work.data
    adapted, _ = maml.family.adapt(maml.family.unadapted(2), before, 0.5)
    assert maml.family.compared(adapted, after)[1].max() < 1e-6
    assert maml.family.compared(maml.family.unadapted(2), after)[1].mean() > 1e-4
    assert work.steps == 48 and all(batch.first[0].all() for batch in batches)


def test_copies_of_a_task_share_it_also_in_workers():
    def goals(more):
        maml = build(MAML, "env.count=4 algo.copies_per_task=2 exploration.std=1e-6", more)
        batches = maml.work().data[1]
        maml.close()
        return batches[0].reward[0]  # minus the goal's distance

    here = goals("")
    assert (here - here[0]).abs().lt(1e-3).tolist() == [True, True, False, False]
    assert torch.equal(here, goals("env.workers=2"))


def test_a_saved_policy_adapts_and_evaluation_reports_both_returns(tmp_path):
    run(tmp_path, MAML, "steps=1 algo.copies_per_task=2 algo.steps_per_env=200")
    assert {"eval/info/return_before", "eval/return_mean"} <= rows_of(tmp_path)[-1].keys()
    policy, env, origin = load_policy(tmp_path), PointGoal(), np.zeros(2)
    before, _ = policy.predict(origin)
    for goal in ([1, 1], [-1, 1]):
        env.set_task(np.array(goal))
        assert np.sign(policy.adapt(env).predict(origin)[0] - before).tolist() == goal
    assert (policy.predict(origin)[0] == before).all()
    with pytest.raises(SettingError, match="spaces"):
        policy.adapt(PendulumMass())


def test_the_pendulums_mass_is_its_task():
    def speed(mass):
        env = PendulumMass()
        env.set_task(mass)
        env.reset(seed=0, options={"x_init": 0, "y_init": 0})
        return env.step(np.ones(1))[0][2]

    assert speed(0.5) == pytest.approx(4 * speed(2))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("algo=maml env=gym env.id=CartPole-v1", "offers no tasks"),
        (f"{MAML} env.count=3 algo.copies_per_task=2", "multiple"),
        ("algo=mbmpo env=catch", "vector observations"),
    ],
)
def test_what_does_not_fit_is_refused(overrides, message):
    with pytest.raises(SettingError, match=message):
        build(overrides)


def test_models_learn_in_any_units_and_stop_early_on_noise():
    inputs = 1000 + 100 * torch.randn(400, 2)

    def fitted(outputs):
        models = Dynamics(3, [2, 32, 1], 0.01)
        models.note(inputs, outputs)
        return models, models.fit(inputs, outputs, 64, 100, 3)

    models, _ = fitted(1e-3 * inputs[:, :1])
    assert torch.allclose(models(inputs.expand(3, -1, -1)), 1e-3 * inputs[:, :1], atol=0.05)
    noise = torch.randn(400, 1)
    models, report = fitted(noise)
    assert report["model_epochs"] < 30
    held = torch.arange(400).double() * GOLDEN_RATIO % 1 < 0.2
    assert all(0.1 < held[copy::5].float().mean() < 0.3 for copy in range(5))
    kept = models.errors(inputs[held].expand(3, -1, -1), noise[held]).mean()
    assert kept.item() == pytest.approx(report["model_error"].item())


def test_each_model_is_a_task_with_its_own_futures():
    mbmpo = iterate(build(MBMPO, "exploration.std=1e-6"), 1)
    batch = mbmpo.imagine(mbmpo.family.unadapted(5))
    starts, ends = (obs["obs"][0].view(5, 3, 3) for obs in (batch.obs, batch.next_obs))
    assert torch.equal(starts[0], starts[1]) and not torch.allclose(ends[0], ends[1], atol=1e-4)
    _, adapted = mbmpo.rollouts(5, mbmpo.imagine)
    assert len(adapted["policy.actor.output.bias"].unique()) == 5


def test_real_rewards_reach_the_policy_only_through_the_models(monkeypatch):
    def weights(scale):
        mbmpo = build(MBMPO)
        for method in ("note", "fit"):
            monkeypatch.setattr(mbmpo.dynamics, method, lambda *_: {})
        batch = mbmpo.work().data
        batch.reward.mul_(scale)
        with mbmpo.learning.active():
            mbmpo.learn(batch)
        return mbmpo.policy.state_dict()

    assert_same(weights(1), weights(-1))
    assert not torch.equal(weights(1)["actor.output.bias"], torch.zeros(1))


@pytest.mark.parametrize("workers", [0, 1])
def test_an_offered_reward_function_is_used_in_the_environments_units(workers):
    mbmpo = iterate(build(f"algo=mbmpo env.workers={workers}", toy("Priced")), 1)
    batch = mbmpo.imagine(mbmpo.family.unadapted(5))
    mbmpo.close()
    assert torch.allclose(batch.reward, 2 * batch.action[..., 0].clamp(-1, 1))


def test_an_imagined_episode_ends_where_the_model_says():
    mbmpo = iterate(build("algo=mbmpo env=cartpole"), 1)
    mbmpo.dynamics.outputs.shift[-1] = 100
    batch = mbmpo.imagine(mbmpo.family.unadapted(5))
    assert batch.valid[0].all() and not batch.valid[1:].any() and not batch.reward[1:].any()
