"""A risk measure sees the tail that it asks for, at any scale of reward, or the run is refused."""

import numpy as np
import pytest
import torch
from support import build, iterate, rows_of, run, toy

from manyhead import resume
from manyhead.errors import SettingError
from manyhead.ops.quantiles import Returns
from manyhead.pieces.measures import ConditionalValueAtRisk, Mean, ValueAtRisk, Wang
from manyhead.run.tails import score_of
from manyhead.storage.folder import RunFolder

CAUTIOUS = "measure=cvar measure.level=0.1"
# Smaller and fewer updates than the defaults, but the default loss and scale of reward.
QUICK = "env.count=50 algo.steps_per_env=4 algo.updates=20 algo.warmup=2000 critic.hidden=[32,32] algo.learning_rate=0.005"


@pytest.mark.parametrize("scale", [0.001, 1, 1000])
@pytest.mark.parametrize(
    "algo",
    [
        f"iqn {QUICK} steps=12000",
        f"qrdqn {QUICK} steps=6000",
        f"qrdqn critic.loss=huber {QUICK} steps=6000",
        "dppo critic.loss=huber critic.quantile_count=20 critic.hidden=[32] algo.learning_rate=0.01 algo.steps_per_env=16 algo.batch_count=2 steps=6000",
    ],
    ids=["iqn", "qrdqn", "qrdqn-huber", "dppo-huber"],
)
def test_a_cautious_agent_refuses_a_small_gamble_at_any_scale(algo, scale):
    algorithm = build(f"algo={algo}", CAUTIOUS, toy("SmallStakes", scale=scale), tiny=False)
    while not algorithm.budget_is_spent:
        algorithm.training_step()
    assert algorithm.collector.collect(1, "best")[0].action.unique().tolist() == [0]


def fitted_atoms(overrides, outcomes):
    critic = build("algo=qrdqn env=cartpole critic.quantile_count=20", overrides).critic
    atoms = torch.zeros(1, 20, requires_grad=True)
    optimizer, taus = torch.optim.Adam([atoms]), (torch.arange(20) + 0.5) / 20
    for rate in np.geomspace(0.3, 0.001, 500):
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        critic.distance(atoms, taus, Returns(outcomes[None])).backward()
        optimizer.step()
    return atoms.detach()[0]


@pytest.mark.parametrize("loss", ["l1_mse", "l1", "huber", "energy"])
def test_under_a_risk_measure_every_loss_fits_quantiles_and_not_expectiles(loss):
    atoms = fitted_atoms(f"critic.loss={loss} {CAUTIOUS}", (torch.arange(100) >= 15).float())
    assert atoms.sort().values[:2].mean() < 0.05  # expectiles would be 0.22


def test_the_default_loss_keeps_a_loss_that_is_too_rare_for_any_quantile_in_the_mean():
    outcomes = torch.tensor([-100.0] + [1.0] * 99)
    assert fitted_atoms("critic.loss=l1", outcomes).mean() == pytest.approx(1, abs=0.02)
    assert fitted_atoms("", outcomes).mean() < 0.7


@pytest.mark.parametrize(("measure", "least", "most"), [("", 0.1, 0.4), (CAUTIOUS, -0.1, 0.1)])
def test_drawn_quantiles_are_pulled_inwards_unless_a_measure_reads_them(measure, least, most):
    """Without the pull, the tails of `iqn` grow without end on LunarLander."""
    critic = build("algo=iqn env=cartpole", measure).critic
    spread, taus = torch.ones((), requires_grad=True), torch.rand(400_000, 8).clamp(min=1e-7)
    atoms, target = spread * torch.special.ndtri(taus), Returns(torch.randn_like(taus))
    (slope,) = torch.autograd.grad(critic.distance(atoms, taus, target).mean(), spread)
    assert least < slope < most


@pytest.mark.parametrize(
    ("measure", "tail"),
    [
        (Mean(), 1),
        (ConditionalValueAtRisk(level=0.01), 0.01),
        (ValueAtRisk(level=0.95), 0.1),
        (Wang(beta=0), 1),
    ],
)
def test_the_tail_of_a_measure(measure, tail):
    assert measure.tail(measure.parameter) == pytest.approx(tail, rel=1e-3)


@pytest.mark.parametrize(
    ("algo", "key"), [("dppo", "quantile"), ("qrdqn", "quantile"), ("iqn", "acting")]
)
def test_a_level_finer_than_an_atom_is_refused_with_the_count_that_would_do(tmp_path, algo, key):
    overrides = f"algo={algo} env=cartpole measure=cvar measure.level=0.01"
    with pytest.raises(SettingError, match=f"critic.{key}_count=100 or more"):
        run(tmp_path, overrides, f"critic.{key}_count=32")
    assert not any(tmp_path.iterdir())
    algorithm = iterate(build(overrides, f"critic.{key}_count=100"), 1)
    critic = algorithm.estimator.critic if algo == "dppo" else algorithm.critic
    assert critic.forward(torch.zeros(1, 4)).atoms.shape[-1] == 100
    rare = Returns(torch.tensor([[-100.0] + [1.0] * 99]))
    assert algorithm.pieces.measure.value(rare, {}).item() == pytest.approx(-100)


def test_a_stored_run_with_too_few_atoms_resumes_with_a_warning(tmp_path, caplog, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("manyhead.run.training.unresolved_tail", lambda algorithm: None)
        run(tmp_path, "algo=dppo measure=cvar measure.level=0.01")
    assert resume(tmp_path, ["steps=240"], quiet=True)["status"] == "finished"
    assert "critic.quantile_count=100" in caplog.text


@pytest.mark.parametrize(("measure", "episodes"), [("measure=mean", 20), (CAUTIOUS, 200)])
def test_evaluation_has_twenty_episodes_in_the_tail(tmp_path, measure, episodes):
    result = run(tmp_path, "algo=dppo eval.episodes=auto", measure, toy("Gamble"))
    assert len(result["returns"]) == RunFolder(tmp_path).read_config()["eval"]["episodes"]
    assert len(result["returns"]) == episodes and "eval/score_error" in rows_of(tmp_path)[-1]
    assert ("score_error" in result) == (measure == CAUTIOUS)


@pytest.mark.parametrize(
    ("limit", "more", "episodes"),
    [
        (500, "", 20),
        (1000, "", 10),
        (1000, "env.workers=1", 10),
        (5000, "", 5),
        (1000, "measure=cvar measure.level=0.5", 40),
    ],
)
def test_a_mean_is_evaluated_on_fewer_episodes_if_they_are_long(tmp_path, limit, more, episodes):
    env = f"env=gym env.id=CartPole-v1 env.kwargs.max_episode_steps={limit}"
    result = run(tmp_path, "algo=dppo eval.episodes=auto", env, more)
    assert len(result["returns"]) == RunFolder(tmp_path).read_config()["eval"]["episodes"]
    assert len(result["returns"]) == episodes


def test_the_error_of_a_score_matches_its_spread_over_repeats():
    measure, generator = ConditionalValueAtRisk(level=0.1), np.random.default_rng(0)
    repeats = [score_of(measure, generator.normal(size=200).tolist()) for _ in range(60)]
    scores, errors = np.array(repeats).T
    assert errors.mean() == pytest.approx(scores.std(), rel=0.25)
