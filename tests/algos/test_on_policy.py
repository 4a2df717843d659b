"""What makes PG, A2C and PPO themselves."""

import pytest
import torch
from support import build, iterate, toy
from torch.testing import assert_close

from manyhead.algos.on_policy.rollout import Rollout
from manyhead.errors import SettingError
from manyhead.ops.quantiles import Returns

RAW = "algo.scale_rewards=false net.normalize=false algo.gamma=0.9"


def capture_loss(algorithm):
    """Replaces the optimiser's step, and gives the list that the losses go to."""
    losses = []
    algorithm.optimizer.minimize = losses.append
    return losses


def log_probs(algorithm, batch):
    rows = batch.rows()
    view = algorithm.policy.view(rows.obs, {})
    return algorithm.policy.distribution(view, None, rows.first).log_prob(rows.action)


def test_pg_weighs_log_probabilities_by_plain_returns():
    algorithm = build("algo=pg env.count=1 algo.gamma=0.5", toy("Counter", length=3))
    batch, losses = algorithm.collector.collect(3)[0], capture_loss(algorithm)
    algorithm.learn(batch)
    assert_close(losses, [-(log_probs(algorithm, batch) * torch.tensor([1.75, 1.5, 1])).mean()])


def test_a2c_takes_one_step_with_the_critic_as_baseline():
    algorithm = build(
        "algo=a2c algo.value_coeff=0", RAW, toy("Counter", length=1, end="terminated")
    )
    algorithm.estimator.critic.head.output.weight.data.zero_()
    algorithm.estimator.critic.head.output.bias.data.fill_(0.25)
    batch, losses = algorithm.collector.collect(4)[0], capture_loss(algorithm)
    algorithm.learn(batch)
    assert_close(losses, [-(log_probs(algorithm, batch) * 0.75).mean()])


@pytest.mark.parametrize(
    ("end", "last"), [("truncated", 1 + 0.9 * 5), ("terminated", 1), ("both", 1)]
)
def test_only_a_time_limit_bootstraps_and_from_the_last_observation(end, last):
    algorithm = build("algo=a2c", RAW, toy("Counter", end=end))
    algorithm.estimator.critic.forward = lambda inputs: Returns(inputs[:, None])  # V(s) = s
    columns = algorithm.estimator(algorithm.collector.collect(12)[0], algorithm.policy)
    assert columns["target"][[4, 9]].unique().tolist() == [pytest.approx(last)]


@pytest.mark.parametrize("critic", ["scalar", "quantile", "implicit", "categorical"])
def test_value_passes_through_a_time_limit(critic):
    settings = f"algo=ppo critic={critic} algo.learning_rate=0.05 steps=3600"
    algorithm = iterate(build(settings, RAW, toy("Counter", constant=True)), 150)
    value = algorithm.estimator.critic(torch.ones(1, 1)).mean().item()
    assert value == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize(
    "overrides",
    [
        "exploration.std=5",
        "exploration=gsde exploration.squash=true",
        "net=lstm env=recall",
        "net=gru env=recall critic=quantile measure=conditioned_wang",
    ],
)
def test_the_learner_sees_the_distribution_that_acted(overrides):
    algorithm = iterate(build("algo=ppo algo.learning_rate=0.05", overrides), 2)
    exploration, acted = algorithm.policy.exploration, []
    explore = exploration.explore

    def noting(preference, state):
        sample = explore(preference, state)
        acted.append(exploration.distribution(preference).log_prob(sample))
        return sample

    exploration.explore = noting
    batch, _ = algorithm.collector.collect(12)
    span = algorithm.pieces.net.span
    view, data = Rollout.of(batch, algorithm.policy, span, acted=torch.stack(acted)).rows()
    distribution = algorithm.policy.distribution(view, data.get("memory"), data["first"])
    assert_close(distribution.log_prob(data["sample"]), data["acted"])


def policy_gradient(ratio, advantage, overrides=""):
    algorithm = build("algo=ppo algo.value_coeff=0", overrides)
    batch, losses = algorithm.collector.collect(2)[0], capture_loss(algorithm)
    old = (log_probs(algorithm, batch).detach() - torch.tensor(ratio).log()).view(2, 2)
    ones = torch.ones(2, 2, 1)
    columns = {"log_prob": old, "advantage": advantage * ones[..., 0], "target": ones}
    rollout = Rollout.of(batch, algorithm.policy, 1, mean=ones, log_std=ones, **columns)
    algorithm.step(rollout.view, rollout.data, torch.arange(4))
    return torch.autograd.grad(losses[0], algorithm.policy.actor.output.bias)[0].abs().item()


def test_ppo_stops_pushing_outside_the_clip_range():
    assert policy_gradient(1.3, 1) == policy_gradient(0.7, -1) == 0
    assert min(policy_gradient(1.1, 1), policy_gradient(1.3, -1), policy_gradient(0.7, 1)) > 0


def test_the_kl_penalty_pulls_back_and_adapts():
    assert policy_gradient(1.3, 1, "algo.kl_penalty=1") > 0
    for target, factor in (("1e-9", 4), ("10", 0.25)):
        algorithm = iterate(build(f"algo=ppo algo.kl_penalty=1 algo.target_kl={target}"), 2)
        assert algorithm.penalty_factor == factor


@pytest.mark.parametrize(("mean", "penalty"), [(0.5, 0), (3, 28), (-2, 7)])
def test_the_bounds_penalty_is_the_squared_overshoot_of_the_mean(mean, penalty):
    def first_loss(coeff):
        algorithm = build(f"algo=ppo env=pendulum algo.bounds_coeff={coeff}")
        algorithm.policy.actor.output.weight.data.zero_()
        algorithm.policy.actor.output.bias.data.fill_(mean)
        losses = capture_loss(algorithm)
        iterate(algorithm, 1)
        return losses[0].item()

    assert first_loss(7) - first_loss(0) == pytest.approx(penalty, abs=1e-4)


def test_ppo_takes_epochs_times_batch_count_steps():
    assert iterate(build("algo=ppo algo.epochs=3 algo.batch_count=4"), 1).optimizer.steps == 12


@pytest.mark.parametrize(
    ("overrides", "rate"),
    [
        ("algo.schedule=fixed", 1e-3),
        ("algo.schedule=linear", 1e-3 * (1 - 5 * 24 / 192)),
        ("algo.schedule=adaptive algo.target_kl=100", 1e-2),
        ("algo.schedule=adaptive algo.target_kl=1e-12", 1e-5),
    ],
)
def test_schedules(overrides, rate):
    metrics = iterate(build("algo=ppo algo.learning_rate=1e-3", overrides), 6).metrics
    assert metrics["learning_rate"].item() == pytest.approx(rate, rel=1e-4)


def test_value_clipping_stops_the_critic_near_its_old_value():
    moved = []
    for clip in ("null", "0.1"):
        settings = f"algo=ppo algo.value_clip={clip} algo.epochs=200 algo.learning_rate=1e-3"
        algorithm = build(settings, RAW, toy("Counter", length=1, end="terminated", reward=50))
        algorithm.estimator.critic.head.output.weight.data.zero_()  # so that it starts at 0
        moved.append(iterate(algorithm, 1).estimator.critic(torch.zeros(1, 1)).mean().item())
    assert moved[0] > 1 and 0.1 < moved[1] < 0.3


def test_minibatches_of_one_and_constant_advantages_stay_finite():
    sizes = "env.count=1 algo.steps_per_env=33 algo.batch_count=33"
    algorithm = iterate(build("algo=ppo", sizes, toy("Counter", length=1, reward=0)), 2)
    assert all(weight.isfinite().all() for weight in algorithm.parameters())
    with pytest.raises(SettingError, match="batch_count=34"):
        build("algo=ppo", sizes.replace("count=33", "count=34"))


def test_estimating_in_parts_changes_nothing(monkeypatch):
    results = []
    for most in (10**6, 12):
        for limit in ("ESTIMATED_ROWS", "MOST_ROWS"):
            monkeypatch.setattr(f"manyhead.algos.on_policy.estimator.{limit}", most)
        results.append(iterate(build("algo=ppo net=lstm env.count=3"), 2).policy.state_dict())
    assert_close(*results)


def test_random_scores_what_uniform_play_does():
    from manyhead.collect.evaluation import evaluate

    algorithm = build("algo=random env=cartpole env.count=100")
    scores = [evaluate(algorithm.policy, algorithm.task.env, 500, 0, 500).returns for _ in range(2)]
    assert scores[0] == scores[1] and 20 < sum(scores[0]) / 500 < 26


def test_a_spread_that_passed_its_bound_can_come_back():
    algorithm = build("algo=a2c")
    algorithm.policy.exploration.change.data.fill_(3)
    assert iterate(algorithm, 1).policy.exploration.change != 3


def test_a_minibatch_taken_in_parts_makes_the_same_step(monkeypatch):
    whole, cut = (build("algo=ppo algo.batch_count=1 algo.schedule=adaptive") for _ in range(2))
    monkeypatch.setattr("manyhead.algos.on_policy.parts.PART_ROWS", 2)
    cut.part.compiled = cut.part.fell_back = True  # which spares compiling
    cut.update = None
    for algorithm in (whole, cut):
        algorithm.training_step()
    torch.testing.assert_close(cut.optimizer.momentum, whole.optimizer.momentum)
    torch.testing.assert_close(cut.metrics, whole.metrics)


def test_auto_threads_follow_the_size_of_an_update(monkeypatch):
    monkeypatch.setattr("manyhead.run.placement.cpu_count", lambda: 2)
    for overrides, threads in (("algo=sac algo.batch_size=256", 2), ("algo=ppo", 1)):
        build(overrides, "threads=auto tuned=none", tiny=False)
        assert torch.get_num_threads() == threads


@pytest.mark.parametrize("collector", ["local", "inline"])
def test_the_spread_does_not_drift_past_its_bound(collector):
    rising = "exploration.std=1 exploration.max_log_std=0 algo.entropy_coeff=100"
    algorithm = iterate(build(f"algo=ppo collector={collector}", rising), 3)
    assert algorithm.policy.exploration.change.item() == 0
