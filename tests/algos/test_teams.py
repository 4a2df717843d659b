"""Teams: the PettingZoo boundary, the team's actor, QMIX and MADDPG."""

import numpy as np
import pytest
import torch
from support import build, iterate, replayed, run

from manyhead import load_policy
from manyhead.config.trust import require_allowed_config
from manyhead.deploy.export import export
from manyhead.envs.adapters.pettingzoo import TeamEnv, find_parallel_env
from manyhead.envs.agents import ACTING, CUT_SHORT, GONE, REWARDS, STATE, STATUS
from manyhead.errors import EnvError, SettingError
from manyhead.nets.mixers import MonotonicMixer
from manyhead.ops.distributions import FORBIDDEN, relaxed_choices

RELAY = "env=pettingzoo env.id=toy_teams:Relay"
TUG = "env=pettingzoo env.id=toy_teams:Tug"
ANY_MOVE = {"early": 0, "late": 1}


def test_an_agent_that_leaves_early_is_blanked_and_the_episode_goes_on():
    env = TeamEnv("toy_teams:Relay", True)
    env.reset(seed=0)
    steps = [env.step(ANY_MOVE) for _ in range(4)]
    statuses = [step[0]["_team"]["status"].tolist() for step in steps]
    assert statuses == [[ACTING, ACTING], [GONE, ACTING], [GONE, ACTING], [GONE, CUT_SHORT]]
    assert [step[1] for step in steps] == [3, 3, 2, 2]
    assert [step[2:4] for step in steps] == [(False, False)] * 3 + [(False, True)]
    assert steps[2][0]["early"]["observation"].tolist() == [0, 0]
    assert steps[-1][4]["return"] == {"early": 2, "late": 8}


@pytest.mark.parametrize("algo", ["qmix", "qmix exploration=softmax", "maddpg", "ppo"])
def test_masks_from_observations_and_infos_are_obeyed(algo):
    learner = iterate(build(f"algo={algo}", RELAY), 4)  # Relay raises on a masked move
    assert [mask.size for mask in learner.spec.masks] == [2, 3]
    assert all(weight.isfinite().all() for weight in learner.parameters())


def test_a_saved_team_plays_in_pettingzoo_itself(tmp_path):
    run(tmp_path, "algo=qmix", RELAY)
    policy, env = load_policy(tmp_path), find_parallel_env("toy_teams:Relay")()
    (obs, infos), state, asked = env.reset(), None, []
    while env.agents:
        present = {agent: obs[agent] for agent in env.agents}
        masks = {"action_mask": {"late": infos["late"]["action_mask"]}}
        actions, state = policy.predict(present | masks, state)
        obs, _, _, _, infos = env.step(actions)
        asked.append(sorted(actions))
    assert asked == [["early", "late"]] * 2 + [["late"]] * 2
    with pytest.raises(SettingError, match="lacks masks"):
        policy.predict({"late": 0})


@pytest.mark.parametrize("net", ["gru", "auto"])
def test_an_agent_acts_on_its_own_observation_alone(net):
    qmix = build(f"algo=qmix env=spread net={net}")
    policy, obs = qmix.policy, qmix.work().data.rows().obs

    def scores(obs):
        view = policy.view(obs, {})
        memory = policy.initial(len(obs["agent_1"])).get("memory")
        return policy.actor(policy.actor.reader(view, memory)[0], view).scores.unflatten(1, (3, 5))

    moved = (scores(obs) - scores(obs | {"agent_1": obs["agent_1"] + 1})).abs().amax((0, 2))
    assert (moved > 0).tolist() == [False, True, False]


def test_a_team_needs_no_state_that_always_works():
    assert iterate(build("algo=ppo env=pettingzoo env.id=pettingzoo.classic.rps_v2"), 1).env_steps
    team = build("algo=qmix env=spread env.global_state=true").env.backend.envs[0]
    before = team.reset(seed=0)[0]["_team"]["state"]
    team.env.agents, team.env.state = team.env.agents[:2], lambda: 1 / 0  # as in multiwalker
    assert (team._state() == before).all()


def test_only_agents_with_equal_spaces_share_a_network():
    runs = ["env=spread", "env=spread actor.share=false", "env=speaker_listener"]
    assert [len(build("algo=qmix", each).policy.actor.heads) for each in runs] == [1, 3, 2]


def test_the_mix_never_falls_as_a_utility_rises_and_depends_on_the_state():
    mixer, state = MonotonicMixer(3, 4, 8), 3 * torch.randn(500, 4)
    utilities = (3 * torch.randn(500, 3)).requires_grad_()
    (slopes,) = torch.autograd.grad(mixer(utilities, state).sum(), utilities)
    assert slopes.min() >= 0 and slopes.std(0).min() > 0.01
    assert not torch.allclose(mixer(utilities, state), mixer(utilities, -state))


def test_a_far_off_state_cannot_blow_the_mix_up():
    mixer, utilities = MonotonicMixer(3, 4, 32), torch.ones(500, 3)
    assert mixer(utilities, 1000 * torch.randn(500, 4)).abs().max() < 10


@pytest.mark.parametrize(("mixer", "best"), [("qmix", 8), ("vdn", 7)])
def test_only_a_nonlinear_mix_finds_the_joint_optimum(tmp_path, mixer, best):
    result = run(tmp_path, f"algo=qmix env=two_step algo.mixer={mixer} steps=6000", tiny=False)
    assert result["return_mean"] == best


def test_the_mixer_reads_the_global_state_if_there_is_one():
    names = [
        build(f"algo=qmix env=two_step env.global_state={known}").state_reader.encoder.names
        for known in ("true", "false")
    ]
    assert names == [[STATE], ["first", "second"]]


def test_double_q_lets_the_online_agents_choose():
    qmix = iterate(build("algo=qmix env=two_step algo.mixer=vdn algo.gamma=1 algo.warmup=999"), 1)
    for actor, scores in ((qmix.policy.actor, [1.0, 0.0]), (qmix.target_actor, [2.0, 5.0])):
        actor.heads[0][-1].weight.data.zero_()
        actor.heads[0][-1].bias.data = torch.tensor(scores)
    steps = replayed(qmix)
    assert qmix.targets(steps)[:8].tolist() == [2 + 2] * 8
    qmix.double_q = False
    assert qmix.targets(steps)[:8].tolist() == [5 + 5] * 8


def test_an_absent_agent_adds_nothing_to_the_teams_value():
    qmix = iterate(build("algo=qmix algo.mixer=vdn algo.burn_in=0 algo.warmup=999", RELAY), 1)
    for head, score in zip(qmix.policy.actor.heads, (1.0, 10.0), strict=True):
        head[-1].weight.data.zero_()
        head[-1].bias.data.fill_(score)
    assert qmix.values(replayed(qmix, 1)).tolist() == [11, 11, 10, 10]


def test_episode_replay_begins_at_starts_and_at_whole_windows_from_them():
    qmix = iterate(build("algo=qmix env=spread net.sequence_length=10 algo.warmup=999"), 4)
    rows, _ = qmix.replay.draw(500)
    assert set(qmix.replay.ages[rows]) == {0, 10, 20}
    assert (qmix.replay.ring.read("first", rows).numpy() == (qmix.replay.ages[rows] == 0)).all()


def test_each_critic_depends_on_every_agents_observation_and_action():
    maddpg = iterate(build("algo=maddpg env=speaker_listener critic.activation=tanh"), 2)
    for critic in maddpg.critics:
        assert {"listener_0", "speaker_0"} <= set(critic.reader.encoder.names)
        inputs = torch.randn(4, critic.input_width, requires_grad=True)
        (slopes,) = torch.autograd.grad(critic(inputs).mean().sum(), inputs)
        assert slopes[:, -(5 + 3) :].abs().min() > 0


def test_each_critic_learns_its_own_reward_and_stops_where_its_agent_does():
    maddpg = iterate(build("algo=maddpg algo.gamma=0.5", RELAY), 2)
    for critic in maddpg.target_critics:
        weight, bias = list(critic.parameters())[-2:]
        weight.data.zero_()
        bias.data.fill_(10)
    steps = replayed(maddpg, 64)
    early, late = (target.mean() for target in maddpg.targets(steps))
    assert set(late.tolist()) == {2 + 5}  # its time-out has a future
    assert set(early[steps.view[STATUS][:, 0] == ACTING].tolist()) == {1 + 5, 1}
    assert steps.data[REWARDS].amax(0).tolist() == [1, 2]


def test_rivals_each_pull_their_own_way(tmp_path):
    run(tmp_path, "algo=maddpg steps=2400 algo.learning_rate=0.02 algo.batch_size=32", TUG)
    actions, _ = load_policy(tmp_path).predict({"left": 0, "right": 0})
    assert actions["left"][0] < -0.5 and actions["right"][0] > 0.5


def test_a_relaxed_choice_is_one_hot_follows_its_odds_and_has_a_gradient():
    logits = torch.tensor([np.log(3), 0, FORBIDDEN], dtype=torch.float32, requires_grad=True)
    drawn = relaxed_choices(logits.expand(20_000, 3), (3,), 1.0)
    assert set(drawn.unique().tolist()) == {0, 1}
    assert drawn.mean(0).tolist() == pytest.approx([0.75, 0.25, 0], abs=0.02)
    assert torch.autograd.grad(drawn[:, 0].sum(), logits)[0].sign().tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("algo=qmix env=cartpole", "several agents"),
        ("algo=qmix env=pettingzoo env.id=toys", "module with `parallel_env`"),
        ("algo=qmix env=pettingzoo env.id=gymnasium:make", "subclass of ParallelEnv"),
        ("algo=qmix env=spread env.kwargs.colour=1", "env.kwargs"),
        (f"algo=qmix {TUG}", "does not fit"),
    ],
)
def test_what_is_no_team_is_refused(overrides, message):
    with pytest.raises(SettingError, match=message):
        build(overrides)


def test_a_stored_team_cannot_name_any_module_it_likes():
    with pytest.raises(SettingError, match="MANYHEAD_ALLOW=antigravity"):
        require_allowed_config(
            {"env": {"_target_": "manyhead.envs.make.TeamMaker", "id": "antigravity"}}
        )


def test_a_mask_that_would_be_ignored_is_refused(tmp_path):
    late = "algo=qmix env=pettingzoo env.id=toy_teams:Unmasked"
    with pytest.raises(EnvError, match=r"reset\(\) gave none"):
        iterate(build(late), 1)
    run(tmp_path, late, "env.kwargs.ever=false")
    with pytest.raises(SettingError, match="trained without masks"):
        load_policy(tmp_path).predict({"late": 0, "action_mask": {"late": [0, 1, 1]}})


def test_a_team_exports_with_distinct_names_and_refuses_an_unknown_option(tmp_path):
    run(tmp_path, "algo=qmix", RELAY)
    policy = load_policy(tmp_path)
    assert export(policy, tmp_path / "team.onnx")[0].outputs == [
        "early",
        "action/late",
        "next_state",
    ]
    for wrong in (5, -1, 0.5):
        with pytest.raises(SettingError, match=f"'late' holds {wrong}, .* from 0 to 4"):
            policy.predict({"late": wrong, "action_mask": {"late": [0, 1, 1]}})
