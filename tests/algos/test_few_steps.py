"""What makes CrossQ, XQC, PQN, TRPO, MAPPO, hindsight, demonstrations and bonuses themselves."""

import pytest
import torch
from support import assert_resumes, build, iterate, replayed, robot, run, toy
from torch import nn

from manyhead import EnvError, SettingError
from manyhead.algos.on_policy.trpo import conjugate_gradient
from manyhead.cli.main import main
from manyhead.envs.agents import ACTING, CUT_SHORT, GONE, STATUS
from manyhead.nets.normed import BatchNorm
from manyhead.ops.quantiles import Returns

HINDSIGHT = "algo=sac buffer=hindsight"


def test_batch_norm_equals_that_of_torch_in_training_and_keeps_running_statistics():
    layer, rows = BatchNorm(3, renormalizes=True), 5 + 2 * torch.randn(64, 3)
    expected = nn.functional.batch_norm(rows, None, None, training=True, eps=1e-3)
    torch.testing.assert_close(layer(rows), expected)
    torch.testing.assert_close(layer.eval()(rows), expected)
    layer.train().updates.fill_(1e6)  # renormalised, a batch is read by the running statistics
    torch.testing.assert_close(layer(rows[:8]), expected[:8], atol=1e-4, rtol=0)


@pytest.mark.parametrize("algo", ["crossq", "xqc"])
def test_critics_see_one_doubled_batch_and_only_their_own_update_uses_its_statistics(algo):
    agent, seen = iterate(build(f"algo={algo}"), 2), []
    agent.critics.critics[0].head.body[0].register_forward_hook(
        lambda layer, inputs, _: seen.append((len(inputs[0]), layer.training))
    )
    with agent.updating():
        agent.step(replayed(agent))
    assert set(seen) == {(16, True), (8, False)}
    assert (agent.target_critics is agent.critics) == (algo == "crossq")


def test_crossq_normalises_the_input_of_every_linear_layer_and_xqc_the_output():
    def kinds(algo):
        body = build(f"algo={algo} critic.hidden=[8,8]").critics.critics[0].head.body
        return [type(layer) for layer in body]

    assert kinds("crossq") == [BatchNorm, *[nn.Linear, nn.ReLU, BatchNorm] * 2]
    assert kinds("xqc") == [BatchNorm, *[nn.Linear, BatchNorm, nn.ReLU] * 2]


def test_xqc_keeps_unit_weights_and_scales_returns_into_its_atoms():
    xqc = iterate(
        build("algo=xqc algo.learning_rate=0.1", toy("Counter", reward=1e4, length=50)), 4
    )
    layers = [
        m for part in (xqc.policy, xqc.critics) for m in part.modules() if isinstance(m, nn.Linear)
    ]
    assert all(torch.allclose(layer.weight.norm(dim=1), torch.tensor(1.0)) for layer in layers)
    assert 1 < xqc.reward_range.gain * 1e4 * sum(0.99**k for k in range(48)) <= 5.001


def test_pqn_targets_are_lambda_returns_of_the_best_action():
    pqn = build(
        "algo=pqn algo.gamma=0.5 algo.value_lambda=0.5", toy("Counter", length=2, action="discrete")
    )
    pqn.critic.forward = lambda inputs: Returns(
        torch.tensor([[0.0], [8], [2]]).expand(len(inputs), 3, 1)
    )
    targets = pqn.targets(pqn.collector.collect(2)[0])
    assert targets[:, 0, 0].tolist() == [1 + 0.5 * (0.5 * 8 + 0.5 * 5), 1 + 0.5 * 8]
    assert any(isinstance(layer, nn.LayerNorm) for layer in pqn.critic.modules())


@pytest.mark.parametrize("limit", [1e-4, 1e-2])
def test_trpo_steps_to_the_edge_of_its_trust_region(limit):
    metrics = iterate(build(f"algo=trpo algo.target_kl={limit} algo.damping=1e-3"), 1).metrics
    assert 0.3 * limit < metrics["kl"] <= limit
    matrix, target = torch.tensor([[4.0, 1], [1, 3]]), torch.tensor([1.0, 2])
    torch.testing.assert_close(matrix @ conjugate_gradient(matrix.mv, target, 2), target)


def test_mappos_critic_sees_every_agent_and_each_actor_only_its_own():
    mappo = build("algo=mappo")
    assert {"agent_0", "agent_1", "agent_2"} <= set(mappo.estimator.critic.reader.encoder.names)
    assert mappo.policy.actor.reader.groups[0].member.width == 18 + 3


def test_mappo_values_the_state_at_a_time_limit_as_if_the_team_went_on():
    mappo = iterate(build("algo=mappo"), 1)
    view, reader = mappo.policy.view(mappo.batch.rows().obs, {}), mappo.estimator.critic.reader

    def seen(*statuses):
        return reader(view | {STATUS: torch.tensor(statuses).expand_as(view[STATUS])})[0]

    assert torch.equal(seen(CUT_SHORT, GONE, CUT_SHORT), seen(ACTING, GONE, ACTING))
    assert not torch.equal(seen(CUT_SHORT, GONE, ACTING), seen(ACTING, GONE, ACTING))


def test_hindsight_goals_come_from_later_in_the_same_episode_with_their_reward():
    dqn = iterate(
        build("algo=dqn env=bit_flip buffer=hindsight env.kwargs.bits=30 algo.warmup=999"), 8
    )
    obs, later, data = dqn.replay.read(*dqn.replay.draw(2000))
    distance = (later["achieved_goal"] != later["desired_goal"]).sum(-1)
    assert torch.equal(obs["desired_goal"], later["desired_goal"]) and dqn.n_step == 1
    assert torch.equal(data["reward"] == 0, distance == 0) and torch.equal(
        data["discount"] == 0, distance == 0
    )
    assert (distance == 0).float().mean() > 0.08  # no real goal is ever reached


def test_hindsight_resumes_exactly_and_refuses_a_reward_that_it_cannot_compute(tmp_path):
    assert_resumes(tmp_path, "algo=sac env=bit_flip buffer=hindsight")
    with pytest.raises(SettingError, match="achieved_goal"):
        build("algo=sac buffer=hindsight")
    with pytest.raises(EnvError, match="compute_reward gives"):
        iterate(build(HINDSIGHT, robot("Line", toll=1)), 1)
    with pytest.raises(EnvError, match="looked up the key 'toll'"):
        iterate(build(HINDSIGHT, robot("Line", strict=True)), 1)


def test_hindsight_clips_its_rewards_as_the_real_ones_are():
    sac = iterate(build(HINDSIGHT, robot("Line"), "env.reward_clip=0.5"), 2)
    assert sac.replay.read(*sac.replay.draw(500))[2]["reward"].unique().tolist() == [-0.5, 0]


def test_hindsight_warns_once_of_a_late_wrong_reward_and_of_fixed_endings(caplog):
    late = robot("Line", toll=5, after=1000)
    iterate(build(HINDSIGHT, late, "env.count=1 algo.steps_per_env=300 buffer.capacity=3000"), 6)
    assert caplog.text.count("but compute_reward gives") == 1
    assert caplog.text.count("compute_terminated") == 1
    caplog.clear()
    iterate(build("algo=dqn env=bit_flip env.kwargs.bits=2 buffer=hindsight"), 4)
    assert "hindsight:" not in caplog.text


def test_hindsight_refuses_demonstrations_with_another_reward(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    run(tmp_path / "teacher", "algo=random", robot("Line", cost=2))
    main(["collect", str(tmp_path / "teacher"), "--dataset", "line-v0", "--episodes", "2"])
    assert "dataset=line-v0 --allow toy_robots\n" in capsys.readouterr().out
    build(HINDSIGHT, robot("Line", cost=2), "buffer.demonstrations=line-v0")
    with pytest.raises(SettingError, match="demonstrations paid -2, but compute_reward gives -1"):
        build(HINDSIGHT, robot("Line"), "buffer.demonstrations=line-v0")


def test_demonstrations_solve_a_sparse_task_that_is_not_solved_without_them(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    steps = [f"{left},2,{int(left == 1)},{int(left == 1)}" for left in range(12, 0, -1)]
    (tmp_path / "shown.csv").write_text("\n".join(["obs,action,reward,terminated", *20 * steps]))
    main(
        [
            "import-logs",
            str(tmp_path / "shown.csv"),
            "--id",
            "shown-v0",
            "--env",
            "toy_robots:Corridor",
        ]
    )
    plan = f"algo=dqn {robot('Corridor')} steps=1440 algo.updates=10 algo.batch_size=32 algo.learning_rate=0.01 buffer.capacity=2000"
    assert run(tmp_path / "a", plan, "buffer.demonstrations=shown-v0")["return_mean"] == 1
    assert run(tmp_path / "b", plan)["return_mean"] == 0
    assert_resumes(tmp_path, "algo=sac", robot("Corridor"), "buffer.demonstrations=shown-v0")


def test_the_bonus_is_for_new_states_and_fades():
    ppo = iterate(
        build("algo=ppo bonus=rnd bonus.learning_rate=0.01 steps=1200", toy("Counter")), 20
    )
    seen, new = ppo.extensions["bonus"].errors({"obs": torch.tensor([[3.0], [9]])})
    assert new > 20 * seen and ppo.batch.reward.std() > 0.1
    assert iterate(ppo, 11).batch.reward.unique().tolist() == [1]


@pytest.mark.parametrize("algo", ["ppo", "sac", "r2d2 env=cartpole"])
def test_the_bonus_resumes_exactly(tmp_path, algo):
    assert_resumes(tmp_path, f"algo={algo} bonus=rnd")


SHAPED = f"{toy('Toll')} bonus=shaping bonus.weights.cost=-3 bonus.fade=0.5"


def test_shaping_adds_a_number_of_info_until_it_has_faded():
    ppo = iterate(build("algo=ppo steps=1200", SHAPED), 5)
    left = 1 - (ppo.env_steps - int(ppo.batch.valid.sum())) / 600  # as the rollout began
    assert 0 < left < 1 and ppo.batch.action.any()
    torch.testing.assert_close(ppo.batch.reward, ppo.batch.signals["cost"] * (1 - 3 * left))
    assert min(episode.total_reward for episode in ppo.episodes) >= 0  # as the environment paid
    assert iterate(ppo, 21).batch.reward.unique().tolist() == [0, 1]


def test_shaping_is_added_to_replay_at_its_present_weight():
    dqn = iterate(build("algo=dqn steps=1200 algo.n_step=1 algo.reward_scale=2", SHAPED), 5)
    window = dqn.replay.read(*dqn.replay.draw(200))
    for left, paid in ((1, -4), (0, 2)):
        dqn.extensions["bonus"].left.fill_(left)
        assert set(dqn.replayed(*window).data["reward"].tolist()) == {0, paid}


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_shaping_resumes_exactly(tmp_path, algo):
    assert_resumes(tmp_path, f"algo={algo} {SHAPED}")


def test_shaping_without_a_weight_or_with_an_unknown_key_is_refused():
    with pytest.raises(SettingError, match="has no effect"):
        build("algo=ppo bonus=shaping")
    with pytest.raises(EnvError, match="cots"):
        iterate(build("algo=ppo", toy("Toll"), "bonus=shaping bonus.weights.cots=1"), 1)


def test_the_actors_metrics_outlast_updates_that_leave_it_out():
    algorithm = iterate(build("algo=crossq algo.updates=1"), 30)
    assert all("alpha" in iterate(algorithm, 1).metrics for _ in range(3))
