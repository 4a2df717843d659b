"""What makes each actor-learner and evolution algorithm itself. Ray's own tests are apart."""

import pytest
import torch
from support import assert_same, build, iterate, run, toy
from torch import tensor
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from manyhead.algos.actor_learner.impala import BEHAVIOUR, RATIO, log_probs
from manyhead.algos.evolution.es import centred_ranks
from manyhead.buffers.replay import PRIORITY
from manyhead.collect.distributed.wire import pack
from manyhead.errors import EnvError, SettingError
from manyhead.nets.moments import RunningMoments, condensed
from manyhead.ops.returns import gae, vtrace
from manyhead.storage.checkpoint import read_checkpoint

FIXED = "collector=inline collector.order=fixed"


def replicas(algorithm):
    return [member.replica for member in algorithm.team.replicas.values()]


def weights(algorithm):
    return parameters_to_vector(algorithm.policy.parameters()).detach()


def test_two_rows_carry_a_batchs_moments():
    rows, valid, whole, short = (
        5 + torch.randn(40, 3),
        torch.rand(40) < 0.7,
        RunningMoments((3,)),
        RunningMoments((3,)),
    )
    whole.update(rows, valid)
    short.update(**condensed(rows, valid))
    assert_close(whole.state_dict(), short.state_dict())


def test_lockstep_joins_different_copies_under_the_same_weights():
    algorithm = iterate(build("algo=ppo collector=inline collector.workers=3"), 1)
    batch = algorithm.team.gather(algorithm, True).data
    assert batch.reward.shape == (12, 6) and len(batch.reward[0].unique()) == 6
    assert all(torch.equal(weights(replica), weights(algorithm)) for replica in replicas(algorithm))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (f"algo=ppo {FIXED}", "lockstep"),
        ("algo=impala collector.order=lockstep", "arrival or fixed"),
        ("algo=a3c collector=local", "run apart"),
        ("algo=es env.count=3", "even"),
    ],
)
def test_an_order_that_does_not_fit_is_refused(overrides, message):
    with pytest.raises(SettingError, match=message):
        build(overrides)


def test_a3c_applies_gradients_of_stale_weights_and_refreshes_only_their_worker():
    algorithm = iterate(build("algo=a3c collector.workers=3", FIXED), 6)
    assert algorithm.metrics["staleness"] == 2 and algorithm.optimizer.steps == 6
    assert len({float(weights(each).sum()) for each in (algorithm, *replicas(algorithm))}) == 4
    assert all(replica.optimizer.steps == 0 for replica in replicas(algorithm))
    work = algorithm.team.gather(algorithm, False)
    assert work.data.keys() == {"results", "seen", "returns", "version"}  # and no trajectory
    gradient = work.data["results"]["gradient"].clone()
    algorithm.optimizer.momentum.zero_()
    algorithm.learn(work.data)
    assert torch.cosine_similarity(algorithm.optimizer.momentum, gradient, 0) == pytest.approx(1)


def test_vtrace_equals_its_definition_and_on_policy_the_n_step_return():
    reward, value, next_value = torch.randn(3, 6, 2)
    done, ratio = torch.rand(6, 2) < 0.3, 2 * torch.rand(6, 2)
    next_value[:-1] = torch.where(done[:-1], next_value[:-1], value[1:])
    discount, rho = torch.full((6, 2), 0.9), ratio.clamp(max=1)
    advantages, targets = vtrace(reward, discount, done, value, next_value, ratio, 1)
    later = next_value[-1]
    for t in reversed(range(6)):
        later = torch.where(done[t], next_value[t], later)
        assert_close(advantages[t], rho[t] * (reward[t] + 0.9 * later - value[t]))
        delta = reward[t] + 0.9 * next_value[t] - value[t]
        later = value[t] + rho[t] * delta + 0.9 * rho[t] * (later - next_value[t])
        assert_close(targets[t], later)
    on_policy = vtrace(reward, discount, done, value, next_value, torch.ones(6, 2), 1)[0]
    assert_close(on_policy, gae(reward, discount, done, value, next_value, 1))


@pytest.mark.parametrize("net", ["auto", "lstm"])
def test_impala_discounts_what_a_lagging_actor_would_no_longer_do(net):
    algorithm = iterate(build(f"algo=impala net={net} algo.learning_rate=0.05", FIXED), 4)
    assert algorithm.metrics["lag"] == 2
    batch = algorithm.team.gather(algorithm, True).data
    del batch.extras["version"]
    assert (algorithm.estimate(batch)[RATIO] - 1).abs().max() > 0.01
    batch.extras[BEHAVIOUR] += 50
    assert algorithm.estimate(batch)["advantage"].abs().max() < 1e-6


def test_appo_measures_against_a_target_policy_that_moves_in_steps():
    algorithm = iterate(
        build("algo=appo algo.target_every_iterations=3 algo.learning_rate=0.05", FIXED), 3
    )
    before = weights(algorithm)
    iterate(algorithm, 2)
    assert torch.equal(parameters_to_vector(algorithm.target_policy.parameters()), before)
    batch = algorithm.team.gather(algorithm, True).data
    del batch.extras["version"]
    expected = (log_probs(algorithm.target_policy, batch) - batch.extras[BEHAVIOUR]).exp()
    assert_close(algorithm.estimate(batch)[RATIO], expected)
    # π / μ is 1; μ / π_target is 0.5, 1.25, 1.5 and 4, and the last is capped at 2.
    data = {
        RATIO: 1 / tensor([0.5, 1.25, 1.5, 4]),
        BEHAVIOUR: torch.zeros(4),
        "advantage": tensor([1.0, 1, 1, -1]),
    }
    assert_close(algorithm.policy_loss(torch.zeros(4), data), tensor([-0.5, -1.25, -1.3, 2]))


def test_apex_actors_keep_their_rungs_of_the_ladder():
    ladder = [0.4, 0.4**4.5, 0.4**8]
    discrete = iterate(build("algo=apex env=cartpole collector.workers=3", FIXED), 7)
    assert [each.policy.exploration.epsilon.item() for each in replicas(discrete)] == pytest.approx(
        ladder
    )
    continuous = iterate(build("algo=apex_ddpg collector.workers=3", FIXED), 1)
    assert [each.policy.exploration.std for each in replicas(continuous)] == pytest.approx(ladder)


@pytest.mark.parametrize("algo", ["apex env=cartpole", "apex_ddpg"])
def test_apex_steps_enter_replay_with_their_actors_errors(algo):
    algorithm = iterate(build(f"algo={algo} algo.warmup=999 net.normalize=false", FIXED), 1)
    work = algorithm.team.gather(algorithm, True)
    algorithm.first_copy = 2
    algorithm.learn(work.data)
    replay, sent = algorithm.replay, work.data.extras[PRIORITY].flatten()
    rows = replay.ring.newest
    assert set(rows % 4) == {2, 3} and len(sent.unique()) > 10
    assert_close(tensor(replay.tree.leaves[rows]).float(), (sent + 1e-6) ** 0.6)
    assert_close(
        algorithm.errors(algorithm.replayed(*replay.read(rows, torch.ones(24).numpy()))), sent
    )


def test_ddppo_ranks_keep_one_set_of_weights_on_different_data(tmp_path):
    result = run(tmp_path, "algo=ddppo algo.schedule=adaptive algo.kl_penalty=0.1")
    ours = read_checkpoint(tmp_path)["state_dict"]
    (theirs,) = ours["_extra_state"]["team"]["ranks"]
    own = [key for key in ours if key.endswith("_extra_state")]
    assert_same(
        *(
            {key: value for key, value in state.items() if key not in own}
            for state in (ours, theirs)
        )
    )
    assert ours["policy.observer.normalizers.0.count"] == result["env_steps"] == 192
    ours, theirs = (
        state["_extra_state"]["collector"]["env"]["obs"]["obs"] for state in (ours, theirs)
    )
    assert not torch.equal(*ours.values(), *theirs.values())


def test_a_rank_that_raises_ends_the_run_with_its_traceback(tmp_path):
    with pytest.raises(EnvError, match="(?s)Rank 1 raised.*gearbox"):
        run(tmp_path, "algo=ddppo", toy("BreakingAway"))


def step_for(algo, returns, overrides=""):
    algorithm = build(f"algo={algo} env.count=6", overrides)
    before, seeds = weights(algorithm), tensor([[1, 2, 3]])
    seen = algorithm.work().data["seen"]
    algorithm.learn({"seeds": seeds, "returns": returns, "seen": seen})
    return weights(algorithm) - before, algorithm.noise(seeds)


def test_es_sees_only_the_order_of_returns():
    returns = tensor([[5.0, 0, 2], [1, 3, 2]])
    step, noise = step_for("es", returns, "algo.weight_decay=0")
    assert torch.equal(step, step_for("es", returns.exp(), "algo.weight_decay=0")[0])
    assert_close(centred_ranks(returns), tensor([[0.5, -0.5, 0], [-0.3, 0.3, 0]]))
    assert torch.equal(step.sign(), (noise[0] - noise[1]).sign())


def test_ars_keeps_the_best_directions_and_divides_by_their_spread():
    step, noise = step_for(
        "ars", tensor([[5.0, 0, 1], [1, 2, 5]]), "algo.top_share=0.67 algo.learning_rate=1"
    )
    assert_close(step, (4 * noise[0] - 4 * noise[2]) / (2 * 2))


def test_the_population_is_mirrored_and_acts_in_one_pass():
    algorithm = build(
        "algo=ars actor.hidden=[] env.count=6 net.normalize=false algo.steps_per_env=1",
        toy("Counter", constant=True),
    )
    env, passes, actions = algorithm.task.env, [], []
    forward, step = algorithm.policy.actor.forward, env.step
    algorithm.policy.actor.forward = lambda *arguments: passes.append(1) or forward(*arguments)
    env.step = lambda action: actions.append(action[:, 0]) or step(action)
    noise = 0.05 * algorithm.noise(algorithm.work().data["seeds"]).sum(1)  # a weight and a bias
    assert len(passes) == 1
    assert_close(actions[0], weights(algorithm).sum() + torch.cat([noise, -noise]))


@pytest.mark.parametrize("algo", ["es", "ars"])
def test_only_seeds_and_returns_cross_the_wire(algo):
    algorithm = iterate(build(f"algo={algo} collector=inline actor.hidden=[128,128]"), 3)
    assert (
        len(pack(algorithm.briefing(False))) < 2000 < 60_000 < len(pack(algorithm.briefing(True)))
    )
    work = algorithm.team.gather(algorithm, True)
    assert len(pack(work.to_plain())) < 2000
    assert all(torch.equal(weights(replica), weights(algorithm)) for replica in replicas(algorithm))


def test_ars_ranks_without_the_survival_bonus_and_reports_with_it():
    work = build("algo=ars algo.survival_bonus=0.75", toy("Counter")).work()
    assert work.data["returns"].unique().tolist() == [1.25]
    assert {episode.total_reward for episode in work.episodes} == {5}
