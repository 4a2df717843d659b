"""What makes each offline algorithm itself."""

import math

import numpy as np
import pytest
import torch
from support import build, iterate, replayed, run
from torch import tensor
from torch.testing import assert_close

from manyhead import load_policy
from manyhead.datasets.reading import as_batches
from manyhead.deploy.policy import TrainedPolicy
from manyhead.errors import SettingError
from manyhead.ops.quantiles import Returns


@pytest.fixture
def logged(monkeypatch):
    """Gives CartPole's spaces these (actions, rewards, terminated) episodes, all of one state."""

    def log(*episodes):
        raw = [
            {
                "observations": np.zeros((len(actions) + 1, 4)),
                "actions": np.array(actions),
                "rewards": rewards,
                "terminations": [False] * (len(actions) - 1) + [terminated],
            }
            for actions, rewards, terminated in episodes
        ]
        source = "manyhead.run.assembly.build_logs"
        monkeypatch.setattr(source, lambda config: lambda spec: as_batches(raw, spec))

    return log


def odds_of_one(algorithm):
    return algorithm.distribution(replayed(algorithm)).log_probs[0, 1].exp().item()


FAST = "env=cartpole steps=2e4 algo.batch_size=64 algo.learning_rate=0.03 algo.updates=150"
RARE_BUT_BETTER = [([0], [0.0], True)] * 3 + [([1], [1.0], True)]


def test_cloning_copies_the_odds_whatever_was_paid(logged):
    logged(*RARE_BUT_BETTER)
    assert odds_of_one(iterate(build("algo=bc", FAST), 2)) == pytest.approx(0.25, abs=0.05)


def test_marwil_tilts_the_odds_by_the_standardised_advantage(logged):
    logged(*RARE_BUT_BETTER)
    tilt = math.exp(1 / math.sqrt(0.25 * 0.75))  # the advantages differ by 1
    algorithm = iterate(build("algo=marwil algo.beta=1", FAST, "steps=4e4"), 4)
    assert odds_of_one(algorithm) == pytest.approx(tilt / (tilt + 3), abs=0.06)


@pytest.mark.parametrize("weighting", ["binary", "exponential"])
def test_crr_clones_what_its_critic_prefers(logged, weighting):
    logged(*RARE_BUT_BETTER)
    settings = f"algo=crr algo.weighting={weighting} algo.temperature=0.1"
    assert odds_of_one(iterate(build(settings, FAST), 2)) > 0.95


def test_iql_values_a_state_by_an_upper_expectile_and_clones_the_better_action(logged):
    logged(*RARE_BUT_BETTER)
    assert odds_of_one(iterate(build("algo=iql", FAST), 2)) > 0.9
    assert odds_of_one(iterate(build("algo=iql algo.beta=0", FAST), 2)) < 0.5
    values = []
    for expectile in (0.5, 0.95):
        iql = iterate(build(f"algo=iql algo.expectile={expectile}", FAST), 2)
        values.append(iql.value(replayed(iql).now(iql.value.reader, False)).mean().mean())
    assert values[1] > values[0] + 0.2


def test_crr_weights_are_a_step_or_a_capped_exponential():
    advantage = tensor([-1.0, 0, 2, 99])
    assert build("algo=crr").weights(advantage).tolist() == [0, 0, 1, 1]
    soft = build("algo=crr algo.weighting=exponential algo.temperature=2").weights(advantage)
    assert_close(soft, tensor([math.exp(-0.5), 1, math.e, 20]))


@pytest.mark.parametrize(("terminated", "future"), [(True, 0), (False, 0.5)])
def test_a_time_out_in_the_data_is_no_terminal(logged, terminated, future):
    logged(([0], [1.0], terminated))
    for algo, key in (("crr", "discount"), ("marwil", "reach")):
        steps = replayed(build(f"algo={algo} env=cartpole algo.gamma=0.5"))
        assert steps.data[key].unique().tolist() == [future]


def test_cql_values_an_unseen_choice_lower_than_without_its_penalty(logged):
    logged(([0], [-1.0], True))

    def lead(weight):
        cql = iterate(build("algo=cql", FAST, f"algo.penalty_weight={weight} algo.updates=60"), 1)
        seen, unseen = cql.critics.value([torch.zeros(1, 4)] * 2, None, {})[0].tolist()
        return seen - unseen

    assert lead(1) > max(lead(0), 0) + 1


def test_cqls_sampled_penalty_estimates_the_integral_over_actions():
    cql = build(
        "algo=cql algo.importance_sampling=true algo.action_samples=2000 exploration.std=0.9"
    )
    for critic in cql.critics.critics:
        critic.forward = lambda inputs: Returns(inputs[:, -1:, None])  # Q(s, a) = a
    steps = replayed(cql)
    gaps = cql.gaps(steps, [steps.now(critic.reader, False) for critic in cql.critics.critics])
    assert_close(gaps[0], math.log(math.e - 1 / math.e) - steps.action[:, 0], atol=0.06, rtol=0)


@pytest.mark.parametrize("samples", [1, 10])
def test_cqls_automatic_threshold_is_just_over_the_gap_of_a_flat_critic(samples):
    cql = build(f"algo=cql algo.action_samples={samples}")
    for critic in cql.critics.critics:
        critic.forward = lambda inputs: Returns(torch.full((len(inputs), 1, 1), 7.0))
    steps = replayed(cql)
    gaps = cql.gaps(steps, [steps.now(critic.reader, False) for critic in cql.critics.critics])
    assert cql.wanted_gap - gaps.mean().item() == pytest.approx(0.25, abs=1e-4)


@pytest.mark.parametrize("other", ["env=cartpole", "algo.importance_sampling=true"])
def test_cql_keeps_its_weight_fixed_where_the_gap_has_no_common_level(other):
    assert iterate(build("algo=cql", other), 1).log_factor == 0


@pytest.mark.parametrize(("reward", "learned"), [(1e4, 5), (1e-4, 1), (2.0, 2)])
def test_the_units_of_reward_do_not_undo_cqls_penalty(logged, reward, learned):
    logged(([0], [reward], True))
    assert build("algo=cql env=cartpole").reward_range.gain * reward == pytest.approx(learned)


@pytest.mark.parametrize(("threshold", "sign"), [(-50, 1), (50, -1), ("null", 0)])
def test_the_lagrange_factor_moves_the_gap_towards_its_threshold(threshold, sign):
    assert (
        iterate(build(f"algo=cql algo.lagrange_threshold={threshold}"), 1).log_factor.sign() == sign
    )


def test_the_transformer_never_sees_the_future_or_the_action_to_predict():
    dt = build("algo=dt env=cartpole")
    steps = replayed(dt, 1)
    while not steps.data["valid"].all():
        steps = replayed(dt, 1)
    before = dt.embeddings(steps)[0]
    steps.action[1] = 1 - steps.action[1]
    steps.view["obs"][2] += 1
    after = dt.embeddings(steps)[0]
    assert torch.equal(before[:2], after[:2]) and not torch.equal(before[2], after[2])


def test_the_transformer_acts_as_it_learns_with_each_reward_taken_off_its_target():
    dt = iterate(build("algo=dt env=pendulum"), 2)
    rows = np.flatnonzero(dt.replay.ring.is_step)[:1]
    obs, later, data = dt.replay.read(rows, np.ones(1))
    steps, actor = dt.replayed(obs, later, data), dt.actor
    actor.aim_at(float(data["goal"]))
    memory = dt.policy.initial(1)["memory"]
    for time, expected in enumerate(dt.embeddings(steps)[0]):
        embedding, memory = actor.reader({"obs": steps.view["obs"][time : time + 1]}, memory)
        assert_close(embedding[0], expected, atol=1e-5, rtol=1e-4)
        memory = actor.after_action(memory, embedding, steps.action[time : time + 1])
        memory = actor.after_reward(memory, data["reward"][time : time + 1])


def test_the_transformer_does_what_earned_the_return_asked_for(logged):
    logged(([0], [0.0], True), ([1], [5.0], True))
    dt = iterate(build("algo=dt", FAST, "algo.learning_rate=0.01 algo.updates=80"), 1)
    for target, action in ((0, 0), (5, 1)):
        dt.actor.aim_at(target)
        assert TrainedPolicy(dt.policy, {}).predict(np.zeros(4))[0] == action


@pytest.mark.parametrize("online", ["sac", "ppo", "td3"])
def test_an_offline_policy_starts_an_online_run(tmp_path, online):
    run(tmp_path / "offline", "algo=bc actor.hidden=[5] algo.learning_rate=0.05")
    start = f"start_from={tmp_path / 'offline'}"
    started = TrainedPolicy(build(f"algo={online}", start, tiny=False).policy, {})
    obs = np.random.default_rng(0).normal(size=(9, 3))
    assert_close(started.predict(obs)[0], load_policy(tmp_path / "offline").predict(obs)[0])
    assert run(tmp_path / "online", f"algo={online}", start)["status"] == "finished"
    with pytest.raises(SettingError, match="its spaces are not.*had the shape"):
        run(tmp_path / "other", "algo=ppo env=cartpole", start)
