"""Bandits, tables and SlateQ."""

from itertools import combinations

import numpy as np
import pytest
import torch
from support import build, iterate, replayed, rows_of, run
from torch.testing import assert_close

from manyhead.deploy.policy import load_with_env
from manyhead.envs.toy.slate import Slates
from manyhead.errors import SettingError
from manyhead.nets.ridge import Ridge
from manyhead.pieces.slates import Outlook


def test_each_arms_weights_equal_closed_form_ridge():
    bandit = build("algo=bandit_linucb actor.ridge=2 algo.steps_per_env=60")
    batch = bandit.work().data
    bandit.learn(batch.map(lambda rows: rows[:25]))
    bandit.learn(batch.map(lambda rows: rows[25:]))
    rows = batch.rows()
    for arm, weights in enumerate(bandit.policy.actor.model.weights):
        pulled = rows.action[:, 0] == arm
        x = torch.nn.functional.pad(rows.obs["obs"][pulled], (0, 1), value=1).double()
        exact = torch.linalg.solve(2 * torch.eye(9) + x.T @ x, x.T @ rows.reward[pulled].double())
        assert_close(weights, exact)


def test_a_million_nearly_equal_rows_leave_the_model_exact():
    model, truth = Ridge(1, 3, 1e-6), torch.tensor([1.0, -2, 3], dtype=torch.float64)
    for _ in range(5000):
        rows = 100 + 1e-3 * torch.randn(200, 3, dtype=torch.float64)
        model.update(rows, rows @ truth, torch.ones(1, 200, dtype=torch.bool))
    assert_close(model.weights[0], truth, atol=1e-4, rtol=0)
    assert torch.linalg.eigvalsh(model.root[0] @ model.root[0].T).min() > 0


@pytest.mark.parametrize("algo", ["bandit_linucb", "bandit_lints"])
def test_the_bonus_has_the_spread_of_the_posterior(algo):
    policy = iterate(build(f"algo={algo}"), 2).policy
    context, factor = torch.randn(1, 8), policy.actor.model.factor[..., :-1]
    x = torch.cat([context[0], torch.ones(1)]).double()
    spread = (torch.linalg.inv(factor.mT @ factor) @ x @ x).sqrt().float()
    bonus = policy.exploration.bonus(policy.actor.doubt(context.expand(20_000, -1)))
    assert_close(bonus.square().mean(0).sqrt(), spread, rtol=0.03, atol=0)
    assert (bonus.std(0) > spread / 2).all() == (algo == "bandit_lints")


@pytest.mark.parametrize("overrides", ["", "actor=shared_linear env.kwargs.items=true"])
def test_regret_is_logged_and_levels_off(tmp_path, overrides):
    run(
        tmp_path,
        "algo=bandit_linucb exploration.scale=0.3 steps=600 log.every=300",
        overrides,
        "algo.steps_per_env=1",
    )
    early, late = (float(row["learn/total_regret"]) for row in rows_of(tmp_path))
    assert 0 <= late - early < early / 4


CLEAN = "size,weight,kind\n1.5,2,é\n-3,4e2,b\n"


def table(tmp_path, content, overrides="env.label=kind"):
    path = tmp_path / "données.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    env = build(f"algo=bandit_linucb env=table env.path={path}", overrides).task.env.backend.envs[0]
    return env.features.tolist(), env.rewards.tolist()


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, ""),
        (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), ""),
        (CLEAN.replace("\n", "\r"), ""),
        (",size,weight,kind\n0,1.5,2,é\n1,-3,400,b", ""),  # pandas' index
        ("Visits in May,,\n,,\n" + CLEAN, ""),
        ("Visits in May\n" + CLEAN, ""),
        ('"size","weight","kind",\n"1.5", 2 ,"é",\n\n-3,4E+02,b,\n,,,\n', ""),
        ("size;weight;kind\n1,5;2;é\n-3;400;b", "env.separator=; env.decimal=,"),
        (CLEAN.replace(",", "\t").encode("utf-16"), "env.separator=tab env.encoding=utf-16"),
        ("name,size,weight,kind\nx,1.5,2,é\ny,-3,400,b", "env.features=[size,weight]"),
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_reads_as_the_clean_one(tmp_path, content, options):
    assert table(tmp_path, content, f"env.label=kind {options}") == (
        [[1.5, 2], [-3, 400]],
        [[0, 1], [1, 0]],
    )


def test_a_run_finds_its_table_from_elsewhere_and_matches_columns_by_name(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO")
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    run(tmp_path / "run", "algo=bandit_linucb env=table env.path=t.csv env.label=kind")
    assert "Arms: 'b' (1 rows), 'é' (1 rows)" in caplog.text
    (tmp_path / "t.csv").write_text("kind,weight,size\né,2,1.5\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path / "run")
    features, rewards = load_with_env(tmp_path / "run")[1].arrays
    assert (features.tolist(), rewards.tolist()) == ([[1.5, 2]], [[0, 1]])


def test_reward_columns_are_arms(tmp_path):
    assert table(tmp_path, "x,a,b\n1,2,3", "env.rewards=[b,a]") == ([[1]], [[3, 2]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("size,kind\n", "no rows"),
        (CLEAN.encode("cp1252"), "set env.encoding"),
        (CLEAN.replace(",", ";"), "Set env.separator"),
        (CLEAN.replace("kind", "Kind"), "Did you mean 'Kind'"),
        (CLEAN.replace("weight", "size"), "two columns are named 'size'"),
        (CLEAN.replace("-3", ""), "row 3, column 'size'"),
        (CLEAN.replace("1.5", "nan"), "row 2, column 'size'"),
        (CLEAN.replace("1.5", '"1,5"'), "Set env.decimal"),
        (CLEAN.replace("1.5", "1,5"), "row 2 has a cell in a column that has no name"),
        (CLEAN.replace(",b", ","), "row 3 has no 'kind'"),
        (CLEAN + "0,0,B", "row 4 has the label 'B', which looks like 'b'"),
        (CLEAN + "0,0,1\n0,0,1.0", "'1.0', which looks like '1'"),
        (CLEAN + "0,0,NA", "'NA', which does not look like an arm"),
        (CLEAN + "-1.5,402,Total", "'Total', which does not look like an arm"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(SettingError, match=message):
        table(tmp_path, content)


def test_the_best_slate_is_that_which_enumeration_finds():
    outlook = Outlook(3 * torch.randn(200, 11), torch.randn(200, 11))
    slates = torch.tensor(list(combinations(range(10), 3)))
    best = torch.stack([outlook.value(slate.expand(200, -1)) for slate in slates]).amax(0)
    assert_close(outlook.value(outlook.best_slate(3)), best)


def test_ten_of_a_hundred_items_train_and_are_distinct():
    slate_q = iterate(build("algo=slate_q env.kwargs.candidates=100 env.kwargs.size=10"), 3)
    slates = slate_q.work().data.action.flatten(0, 1)
    assert all(len(slate.unique()) == 10 for slate in slates) and slate_q.updates_done


def test_slate_targets_use_the_next_user_and_items():
    slate_q = iterate(build("algo=slate_q"), 1)
    steps = replayed(slate_q)
    before = slate_q.targets(steps)
    steps.view["items"] += 1
    assert torch.equal(slate_q.targets(steps), before)
    steps.next_view["items"] += 1
    assert not torch.equal(slate_q.targets(steps), before)


def test_the_choice_model_learns_that_bait_is_clicked():
    slate_q = iterate(
        build(
            "algo=slate_q buffer.capacity=2000 algo.steps_per_env=200 algo.updates=100 algo.batch_size=64 algo.learning_rate=0.01 steps=1e5"
        ),
        3,
    )
    env = Slates()
    obs = {"items": torch.tensor(env.items)[None], "patience": torch.tensor([[10.0]])}
    embedding, _ = slate_q.actor.reader(slate_q.policy.view(obs, {}))
    logits = slate_q.actor.outlook(embedding).logits[0].detach()
    assert_close(logits[:-1] - logits[-1], torch.tensor(env.appeal).log().float(), atol=0.6, rtol=0)


def test_the_exact_solution_matches_play_and_beats_clickbait():
    env, returns = Slates(), []
    for seed in range(2000):
        env.reset(seed=seed)
        total, done = 0, False
        while not done:
            _, reward, done, _, _ = env.step(np.argsort(env.pay[env.order])[-2:])
            total += reward
        returns.append(total)
    assert np.mean(returns) == pytest.approx(env.solve(myopic=True), abs=0.1)
    assert env.solve() > 1.5 * env.solve(myopic=True)


def offers(folder, feature_unit, reward_unit):
    """The first offer pays 10 from the older half, and the second pays 5 from everyone."""
    ages = np.linspace(0.2, 0.8, 200)
    rows = [f"{a * feature_unit},{10 * reward_unit * (a > 0.5)},{5 * reward_unit}" for a in ages]
    (folder / "offers.csv").write_text("\n".join(["age,first,second", *rows]))
    return f"env=table env.path={folder}/offers.csv env.rewards=[first,second] eval.episodes=200"


@pytest.mark.parametrize("algo", ["bandit_linucb", "bandit_lints"])
@pytest.mark.parametrize("unit", [0.001, 1000])
def test_a_bandit_explores_in_any_unit_of_reward(tmp_path, algo, unit):
    plan = f"algo={algo} steps=600 algo.steps_per_env=1"
    result = run(tmp_path / "run", plan, offers(tmp_path, 100, unit))
    assert result["return_mean"] > 6.5 * unit and not result["warnings"]  # of 7.5; one arm gets 5


def test_features_too_small_for_the_penalty_are_warned_of(tmp_path):
    result = run(tmp_path / "run", "algo=bandit_linucb", offers(tmp_path, 0.001, 1))
    assert any("lower actor.ridge" in line for line in result["warnings"])
