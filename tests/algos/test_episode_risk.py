"""`measure=episode_cvar`."""

import numpy as np
import onnxruntime
import pytest
import torch
from support import assert_resumes, assert_same, build, config_of, iterate, rows_of, run, toy

from manyhead import SettingError, load_policy, resume
from manyhead.algos.features import threshold
from manyhead.algos.features.threshold import Latest, Trend
from manyhead.algos.on_policy.auto_epochs import AutoEpochs
from manyhead.cli.main import main
from manyhead.ops.statistics import cvar
from manyhead.pieces.measures import PROGRESS
from manyhead.pieces.progress import AIM, BANDS, SO_FAR
from manyhead.storage.checkpoint import read_checkpoint

WHOLE = "measure=episode_cvar measure.level=0.2"


def shortfall(needed, capping):
    return capping.rounding * torch.nn.functional.softplus(needed / capping.rounding)


@pytest.mark.parametrize(
    ("typed", "deferred"),
    [("", 0.25), ("algo.gamma=0.9", 0), ("critic=categorical critic.low=0 critic.high=10", 0)],
)
def test_an_episodes_rewards_add_up_to_its_capped_return_and_a_term_of_its_aim(typed, deferred):
    ppo = iterate(build("algo=ppo env=betting env.count=50 algo.steps_per_env=6", typed, WHOLE), 3)
    batch, returns = ppo.batch, torch.tensor([episode.total_reward for episode in ppo.episodes])
    aims, capping = batch.extras[AIM][0, :, 0], ppo.extensions["episode_cvar"]
    of_aim = (1 - deferred) * shortfall(aims, capping) + deferred * 0.2 * aims
    capped = of_aim - shortfall(aims - returns, capping) + 0.02 * 0.2 * returns
    assert torch.allclose(batch.reward.sum(0), capped, atol=1e-3) and len(aims.unique()) == 5
    assert torch.allclose(batch.next_obs[PROGRESS][:-1], batch.obs[PROGRESS][1:], atol=1e-4)
    assert ppo.gamma == (0.9 if "gamma" in typed else 1)


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_replayed_episode_is_capped_at_todays_threshold_and_keeps_its_bonus(scale):
    plan = f"algo=dqn env=betting buffer=uniform algo.n_step=6 algo.reward_scale={scale}"
    dqn = iterate(build(plan, WHOLE), 3)
    capping = dqn.extensions["episode_cvar"]
    obs, later, data = next(dqn.replay.windows(1, 400, dqn.device))[1]
    whole = obs[PROGRESS][:, 1] == 0  # these six steps are one episode
    returns = data["reward"][whole] / scale
    assert torch.allclose(later[PROGRESS][whole, 0], -returns, atol=1e-3)
    capping.threshold.fill_(30)
    capping.spread.fill_(8)
    obs, later, data = capping.replayed(obs, later, data | {"reward": data["reward"] + 7})
    aims = obs[PROGRESS][whole, 0]
    assert (aims.mean(), aims.std()) == pytest.approx((30, 4), abs=2)
    assert torch.allclose(later[PROGRESS][whole, 0], aims - returns, atol=1e-3)
    paid = 0.2 * aims - shortfall(aims - returns, capping) + 0.02 * 0.2 * returns
    assert torch.allclose(data["reward"][whole], scale * paid + 7, atol=1e-3)


def test_a_replayed_step_before_the_last_pays_a_fraction_of_its_reward():
    dqn = iterate(build("algo=dqn env=betting algo.reward_scale=1", WHOLE), 3)
    obs, later, data = next(dqn.replay.windows(1, 100, dqn.device))[1]
    reward = dqn.extensions["episode_cvar"].replayed(obs, later, data)[2]["reward"]
    early = obs[PROGRESS][:, 1] < 5
    assert data["reward"][early].any()
    assert torch.allclose(reward[early], 1.02 * 0.2 * data["reward"][early], atol=1e-3)


@pytest.mark.parametrize(
    "plan", ["algo=r2d2", "algo=dqn algo.gamma=0.9", "algo=rainbow critic.low=0", "algo=dqn"]
)
def test_steps_that_were_capped_when_they_were_stored_are_replayed_as_they_are(plan):
    algorithm = build(plan, "env=betting", WHOLE)
    capping = algorithm.extensions["episode_cvar"]
    if plan == "algo=dqn":  # as from a checkpoint that does not say how its steps are stored
        capping.set_extra_state({"latest": torch.empty(0, 2), "unused": 0})
    window = next(iterate(algorithm, 3).replay.windows(1, 8, algorithm.device))[1]
    assert_same(capping.replayed(*window), window)


def followed(returns):
    """The policy's `Progress` after one batch of these returns, from a threshold of 0."""
    ppo = build("algo=ppo env=betting", WHOLE)
    progress, bands = ppo.policy.progress, torch.zeros_like(returns)
    progress.spread.fill_(1)
    ppo.extensions["episode_cvar"]._follow(progress, returns, bands, 250, 0)
    return progress


@pytest.mark.parametrize(("count", "moved"), [(100, 2), (1000, 5), (10_000, 7)])
def test_the_threshold_moves_further_on_more_episodes(count, moved):
    assert followed(torch.full((count,), 10.0)).threshold.item() == pytest.approx(moved)


def test_lucky_episodes_do_not_spread_the_aims_beyond_the_depth_of_the_tail():
    returns = torch.tensor([0.0] * 10 + [40.0] * 60 + [200.0] * 30)
    assert returns.std() > 70 and followed(returns).spread.item() == pytest.approx(40)


@pytest.mark.parametrize("algo", ["dppo env=betting", "iqn env=betting", "r2d2 env=betting", "tqc"])
def test_the_threshold_and_the_return_so_far_resume_exactly(tmp_path, algo):
    assert_resumes(tmp_path, f"algo={algo}", WHOLE)


def test_a_typed_discount_is_kept_on_resuming(tmp_path):
    run(tmp_path, "algo=ppo env=betting algo.gamma=0.9", WHOLE)
    resume(tmp_path, ["steps=240"], quiet=True)
    assert read_checkpoint(tmp_path)["config"]["algo"]["gamma"] == 0.9


def test_a_replay_of_uncapped_steps_refuses_a_discount_on_resuming(tmp_path):
    run(tmp_path, "algo=rainbow env=betting", WHOLE)
    with pytest.raises(SettingError, match="cannot resume with another discount"):
        resume(tmp_path, ["steps=240", "algo.gamma=0.9"], quiet=True)
    assert resume(tmp_path, ["steps=240"], quiet=True)["env_steps"] == 240


def test_one_long_episode_does_not_empty_the_window():
    ppo = build("algo=ppo env=betting", WHOLE)
    capping = ppo.extensions["episode_cvar"]
    for count, window in ((250, 250), (1, 15)):
        capping._follow(ppo.policy.progress, torch.ones(count), torch.zeros(count), window, 0)
    assert len(capping.latest) == 246


def test_predict_needs_the_reward_and_onnx_agrees_over_an_episode(tmp_path):
    run(tmp_path, "algo=sac", WHOLE, toy("Counter"))
    policy, obs = load_policy(tmp_path), np.float32([[1]])
    main(["export", str(tmp_path), "--output", str(tmp_path / "p.onnx")])
    session, state, held = (
        onnxruntime.InferenceSession(tmp_path / "p.onnx"),
        None,
        np.zeros((1, 2), "f"),
    )
    for reward in (0.0, 2.0, -0.5):
        action, state = policy.predict(obs, state, reward=reward)
        exported, held = session.run(
            None, {"obs": obs, "reward": np.float32([reward]), "state": held}
        )
        assert exported == pytest.approx(action, abs=1e-4)
    assert held.tolist() == [[1.5, 3]] and policy.predict(obs, state, reward=9.0)[0] != action
    assert policy.predict(obs, state, episode_start=True)[0] == policy.predict(obs)[0]
    with pytest.raises(SettingError, match="reward=REWARD"):
        policy.predict(obs, state)


def test_a_new_level_on_resuming_chooses_the_best_policy_afresh(tmp_path):
    run(tmp_path, "algo=ppo env=betting steps=96", WHOLE)
    for steps, level, first in ((144, 0.2, 0), (192, 0.5, 145), (240, 0.5, 145)):
        resume(tmp_path, [f"steps={steps}", f"measure.level={level}"], quiet=True)
        assert read_checkpoint(tmp_path)["record"]["compared_from"] == first
    assert read_checkpoint(tmp_path / "checkpoints/best.ckpt")["env_steps"] > 144


def test_predict_refuses_a_misplaced_reward_and_ignores_one_from_another_episode(tmp_path, caplog):
    run(tmp_path, "algo=ppo env=betting algo.gamma=0.9", WHOLE)
    assert "With algo.gamma=0.9" in caplog.text
    policy = load_policy(tmp_path)
    obs = np.zeros(policy.spec.observations[0].shape)
    state = policy.predict(obs, None, reward=-14.0)[1]
    assert state[SO_FAR].tolist() == [[0, 1]]
    assert policy.predict(obs, state, reward=[[-14.0]])[1][SO_FAR].tolist() == [[-14, 2]]
    with pytest.raises(SettingError, match="episode_start must be true or false"):
        policy.predict(obs, state, -14.0)
    for reward in (np.nan, [1, 2]):
        with pytest.raises(SettingError, match="one finite number"):
            policy.predict(obs, state, reward=reward)


def test_the_return_so_far_ignores_a_bonus_and_a_new_run_keeps_the_threshold(tmp_path):
    ppo = iterate(
        build("algo=ppo env=betting algo.steps_per_env=6 env.count=9 bonus=rnd", WHOLE), 1
    )
    returns = [episode.total_reward for episode in ppo.episodes]
    assert ppo.extensions["episode_cvar"].latest[:, 0] == pytest.approx(returns, abs=1e-3)
    run(tmp_path, "algo=ppo env=betting", WHOLE)
    started = build(f"algo=ppo env=betting start_from={tmp_path}", WHOLE).policy.progress
    assert started.threshold == load_policy(tmp_path).policy.progress.threshold != 0


def test_a_time_limit_ends_the_return_also_where_its_last_observation_is_lost():
    sac = build("algo=sac env=rsl_rl env.id=toy_robots:Points env.action_bounds=[-1,1]", WHOLE)
    assert iterate(sac, 1).replay.ring.terminated.sum() == 2


def latest(count, lift):
    """Each band has `count` returns from 0 to 10, which its entry of `lift` raises."""
    returns = np.concatenate([np.linspace(0, 10, count) + each for each in lift])
    return Latest(np.stack([returns, np.repeat(np.arange(5), count)], -1), 0.2, 0)


def test_the_threshold_leaves_the_middle_bands_only_for_a_clear_lead():
    assert [latest(100, [0, 0, 0, 0, lead]).leading_returns().min() for lead in (0.1, 2)] == [0, 2]


@pytest.mark.parametrize(("slope", "target"), [(-0.5, 2.6), (0, 3), (0.5, 3.4), (2, 4)])
def test_with_replay_the_threshold_climbs_the_cvar_and_not_to_the_quantile(slope, target):
    episodes = latest(10_000, 2 * slope * np.array(BANDS))
    assert episodes.uphill(3, 2) == pytest.approx(target, abs=0.02)


def test_scarce_episodes_get_a_rounder_cap_and_a_higher_quantile(monkeypatch):
    few, many = latest(50, [0] * 5), latest(5000, [0] * 5)
    assert few.rounding == pytest.approx(100 * many.rounding, rel=0.1) and few.rounding > 0.2
    assert (
        few.uphill(0, 2) == pytest.approx(few.quantile(few.middle)) == pytest.approx(2.6, abs=0.1)
    )
    assert many.quantile(many.middle) == pytest.approx(2, abs=0.02)
    # With a round cap, the best threshold for a sure return lies below it, at log(α / (1 - α)).
    monkeypatch.setattr(threshold, "OPTIMISM", 0)
    assert few.quantile(np.zeros(9)) == pytest.approx(few.rounding * np.log(0.25), abs=1e-4)


def test_the_on_policy_threshold_turns_pessimistic_only_where_losses_are_rare_and_deep():
    def fraction_below(budget_used, losses):
        ppo = build("algo=ppo env=betting", WHOLE)
        progress, returns = ppo.policy.progress, torch.linspace(0, 1, 200)
        returns[:losses] = -10
        capping = ppo.extensions["episode_cvar"]
        capping._follow(progress, returns, 0 * returns, 200, budget_used)
        return ((progress.threshold - returns) / capping.rounding).sigmoid().mean().item()

    raised, lowered = 0.2 * (1 + 0.4 * 0.8), 0.2 * (1 - 0.4 * 0.8)
    early, late, mild = fraction_below(0.1, 6), fraction_below(0.6, 6), fraction_below(0.6, 0)
    assert (early, late, mild) == pytest.approx((raised, lowered, raised), abs=1e-4)


def with_losses(count):
    returns = np.tile(np.concatenate([np.full(3, -90), np.linspace(0, 10, 97)]), count // 100)
    return Latest(np.stack([returns, 0 * returns], -1), 0.2, 0)


def test_the_threshold_runs_ahead_of_a_rising_tail_unless_losses_are_deep_or_the_run_ends():
    def lead(episodes, rise, budget_used=0.1):
        earlier = Trend(float(cvar(episodes.middle, 0.2)) - rise, budget_used - 0.05)
        return episodes.ahead(earlier, budget_used) - episodes.ahead(Trend(), budget_used)

    few, many = latest(50, [0] * 5), latest(5000, [0] * 5)
    assert (lead(few, 2), lead(many, 2)) == pytest.approx((3, 0.3))
    assert lead(few, -2) == lead(few, 2, 0.8) == lead(with_losses(200), 2) == 0


def test_a_new_level_on_resuming_is_not_taken_for_a_rise():
    state = iterate(build("algo=ppo env=betting", WHOLE), 9).extensions["episode_cvar"].state_dict()
    for level, is_kept in ((0.2, True), (0.5, False)):
        other = build("algo=ppo env=betting", WHOLE, f"measure.level={level}")
        other.extensions["episode_cvar"].load_state_dict(state)
        assert (other.extensions["episode_cvar"].trend != Trend()) == is_kept


def test_the_bands_stay_open_where_deep_losses_are_seen_in_few_episodes():
    found = latest(50, [0] * 5), with_losses(200), with_losses(10_000)
    assert [each.narrowing(1, replays=False) for each in found] == pytest.approx([0.01, 1, 0.05])


def test_the_window_of_a_short_run_is_short():
    window = build("algo=ppo env=betting", WHOLE).extensions["episode_cvar"]._window
    assert [window(episodes) for episodes in (50, 1000, 4000, 100_000)] == [15, 100, 250, 5000]


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ("algo=sac", (1_000_000, 16, 1)),
        ("algo=sac env.count=1", (1_000_000, 1, 20)),
        ("algo=sac steps=10000000", (10_000_000, 16, 1)),
        ("algo=sac steps=200000", (200_000, 2, 2)),
        ("algo=sac steps=100000", (100_000, 1, 1)),
        ("algo=sac algo.steps_per_env=2", (1_000_000, 16, 2)),
        ("algo=xqc", (1_000_000, 1, 20)),
        ("algo=sac measure=mean", (100_000, 1, 1)),
    ],
)
def test_replay_gets_more_episodes_for_its_updates_unless_told_otherwise(plan, expected):
    measure = "" if "measure" in plan else WHOLE
    algorithm = build(plan, measure, toy("Counter"), "buffer.capacity=2000", tiny=False)
    assert (algorithm.task.steps, algorithm.copies, algorithm.steps_per_env) == expected


def test_the_measures_budget_gives_way_to_that_of_a_task_or_a_preset():
    plans = "algo=dppo env=betting", "algo=iqn env=risky tuned=none", "algo=sac env=pendulum"
    budgets = [config_of(plan, WHOLE, tiny=False)[0]["steps"] for plan in plans]
    assert budgets == [2_000_000, 40_000, 20_000]


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        (f"algo=sac {WHOLE}", ([64, 64], "tanh", "silu")),
        (f"algo=tqc {WHOLE}", ([64, 64], "tanh", "silu")),
        (f"algo=sac {WHOLE} critic.hidden=[9] actor.activation=elu", ([9], "elu", "silu")),
        ("algo=sac", ([256, 256], "relu", "relu")),
    ],
)
def test_an_actor_with_critics_gets_small_smooth_networks_unless_told_otherwise(plan, expected):
    config = config_of(plan, toy("Counter"), tiny=False)[0]
    actor, critic = config["actor"], config["critic"]
    assert (critic["hidden"], actor["activation"], critic["activation"]) == expected


def test_q_learning_looks_one_step_ahead_unless_it_has_memory():
    assert [build(f"algo={a} env=betting", WHOLE).n_step for a in ("iqn", "r2d2")] == [1, 5]


def test_the_bands_close_in_on_the_threshold_as_the_run_ends():
    plan = "algo=ppo env=betting env.count=100 algo.steps_per_env=6 steps=6000"
    ppo = iterate(build(plan, WHOLE), 5)
    halfway = ppo.policy.progress.spread.item()
    assert 0 < iterate(ppo, 5).policy.progress.spread.item() < halfway / 8


def test_rollouts_get_fewer_passes_where_rare_steps_hold_the_advantage():
    def passes(chooser, advantage):
        return chooser(AutoEpochs.powers(advantage, torch.ones(())), len(advantage))

    usual = torch.linspace(-1, 1, 10_000)
    crashes = usual.index_fill(0, torch.arange(5), -300.0)
    assert passes(AutoEpochs(), usual) == passes(AutoEpochs(), 0 * usual) == 10
    assert passes(chooser := AutoEpochs(), crashes) == 2
    assert passes(chooser, usual) == 2  # or the rollouts without a crash would outvote the others


def test_the_passes_that_are_logged_are_those_that_are_made(tmp_path):
    plan = "algo=ppo env=betting env.count=2 algo.steps_per_env=6 algo.batch_count=1"
    ppo, calls = build(plan, "algo.epochs=auto"), []
    update, ppo.update = ppo.update, lambda *args: calls.append(1) or update(*args)
    iterate(ppo, 1)
    run(tmp_path, plan, "algo.epochs=auto")
    assert len(calls) == float(rows_of(tmp_path)[0]["learn/epochs"]) == 2
    assert_resumes(tmp_path / "again", plan, "algo.epochs=auto")


def test_ppo_counts_rare_losses_in_full_unless_told_otherwise():
    ppo = build("algo=ppo env=betting algo.gradient_clip=2", WHOLE)
    assert (ppo.normalize_advantage, ppo.gradient_clip) == (False, 2)
    assert (ppo.gae_lambda, ppo.value_lambda) == (0.8, 0.95)


@pytest.mark.parametrize(
    ("loss", "limit", "expected"),
    [(50, "", 0.4), (0, "", 1), (50, "constraint=lagrangian constraint.limit=1", 0.15)],
)
def test_the_noise_fades_where_losses_are_rare_and_deep(tmp_path, loss, limit, expected):
    assert_resumes(tmp_path, "algo=ppo", toy("Slippery", loss=loss), WHOLE, limit, "steps=480")
    spread = load_policy(tmp_path / "whole").policy.exploration.change.exp()
    assert spread.item() == pytest.approx(expected, rel=0.1)


def test_the_first_rollout_is_capped_at_the_threshold_that_it_reveals():
    plan = "algo=ppo env=guarded_maze env.count=20 algo.steps_per_env=60"
    ppo = iterate(build(plan, WHOLE), 1)
    threshold = ppo.policy.progress.threshold
    assert threshold <= -60 and (ppo.batch.obs[PROGRESS][0, :, 0] == threshold).all()
    # -1 was paid far above the cap, so only the mean's weight and the deferred share count.
    assert ppo.batch.reward[0].tolist() == pytest.approx([-0.2 * (0.02 + 0.25)] * 20, abs=1e-5)


@pytest.mark.parametrize(("before", "after"), [("auto", 3), (3, "auto")])
def test_a_run_resumes_with_another_choice_of_epochs(tmp_path, before, after):
    run(tmp_path, f"algo=ppo env=betting algo.epochs={before}")
    resume(tmp_path, ["steps=480", f"algo.epochs={after}"], quiet=True)
    saved = read_checkpoint(tmp_path)
    assert (saved["env_steps"], saved["config"]["algo"]["epochs"]) == (480, after)
