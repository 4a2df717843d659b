"""Search, self-play, the league, and playing against a person."""

import csv
import io
from collections import Counter

import numpy as np
import pytest
import torch
from support import assert_same, build, iterate, run, toy

from manyhead import load_mixture
from manyhead.algos.games.roster import nash, ratings
from manyhead.cli.main import main
from manyhead.collect.matches import Match, play
from manyhead.envs.games.open_spiel import OpenSpiel
from manyhead.errors import SettingError, StorageError
from manyhead.storage.folder import RunFolder

CHANCE = np.random.default_rng(0)
LAKE = "env=gym env.id=FrozenLake-v1 env.kwargs.is_slippery=false"


def after(rules, *moves):
    position = rules.start(CHANCE)
    for move in moves:
        position = position.after(move, CHANCE)
    return position


def test_search_wins_and_blocks_for_either_side_with_an_untrained_network():
    zero = build("algo=alpha_zero algo.simulations=150 algo.noise_share=0")
    games = [(0, 3, 1, 4), (0, 3, 1, 4, 8), (0, 4, 1), (4, 0, 8, 1)]
    assert zero.search([after(zero.rules, *moves) for moves in games]) == [2, 5, 2, 2]


def test_the_leaves_of_all_games_are_valued_in_one_call(monkeypatch):
    zero, sizes = build("algo=alpha_zero algo.simulations=5"), []
    judge = zero.policy.actor.judge
    monkeypatch.setattr(zero.policy.actor, "judge", lambda x: sizes.append(len(x)) or judge(x))
    analysis = zero.search.analyse([after(zero.rules, move) for move in range(7)])
    assert sizes == [7] * 6
    assert analysis.visits.sum(-1).tolist() == [5] * 7
    assert (analysis.visits[analysis.moves < 0] == 0).all()


def test_the_prior_steers_the_visits_and_noise_loosens_it():
    def share(noise):
        zero = build(f"algo=alpha_zero algo.noise_share={noise} algo.simulations=8")
        zero.policy.actor.output.bias.data[6] = 10
        return zero.search.analyse([after(zero.rules)] * 20).visits[:, 6].mean() / 8

    assert share(0) == 1 and share(1) < 0.4


def test_targets_are_the_visits_and_each_movers_own_discounted_result():
    zero = iterate(build("algo=alpha_zero algo.gamma=0.5 env.count=1 algo.simulations=3"), 1)
    while not zero.episodes[0].total_reward:
        iterate(zero, 1)
    rows = slice(len(zero.store) - zero.episodes[0].length, len(zero.store))
    assert zero.store.columns["outcome"][rows][-3:].tolist() == [0.25, -0.5, 1]
    assert set((3 * zero.store.columns["shares"][rows]).round(4).flat) <= {0, 1, 2, 3}


@pytest.mark.parametrize(("move", "value"), [(2, 1.0), (8, -0.25)], ids=["wins", "goes on"])
def test_search_discounts_a_move_as_the_targets_do(monkeypatch, move, value):
    zero = build("algo=alpha_zero algo.gamma=0.5 algo.simulations=1 algo.noise_share=0")
    judged = 20 * torch.eye(9)[move][None], torch.tensor([0.5])
    monkeypatch.setattr(zero.policy.actor, "judge", lambda _: judged)
    analysis = zero.search.analyse([after(zero.rules, 0, 3, 1, 4)])
    assert analysis.values[analysis.moves == move].tolist() == [value]


def test_returns_are_ranked_against_a_quantile_of_recent_ones():
    zero = build("algo=alpha_zero", LAKE)
    ranks = zero.ranked(torch.arange(9.0), torch.ones(9, dtype=torch.bool))
    assert ranks.tolist() == [-1] * 7 + [1] * 2
    assert zero.policy.actor.winning_return == pytest.approx(6, abs=1e-4)


@pytest.mark.parametrize(("best", "winners"), [(2.0, 1), (1.0, 8)])
def test_a_tie_with_the_quantile_wins_only_if_nothing_did_better(best, winners):
    returns = torch.tensor([0.0] + [1] * 7 + [best])
    ranks = build("algo=alpha_zero", LAKE).ranked(returns, torch.ones(9, dtype=torch.bool))
    assert (ranks == 1).sum() == winners


def test_the_lowest_return_so_far_never_wins():
    zero = build("algo=alpha_zero", LAKE)
    ranks = zero.ranked(torch.tensor([0.0] * 8 + [1]), torch.ones(9, dtype=torch.bool))
    assert ranks.tolist() == [-1] * 8 + [1]


def test_one_player_learns_from_an_environment_that_is_copied(tmp_path):
    small = "env.count=16 steps=1200 algo.simulations=16 algo.batch_size=16 eval.episodes=1"
    assert run(tmp_path, "algo=alpha_zero", toy("Lock"), small, tiny=False)["return_mean"] == 1


@pytest.mark.parametrize("env", ["env=gym env.id=CartPole-v1", toy("Tally")])
def test_branching_leaves_a_position_as_it_was(env):
    start = build("algo=alpha_zero", env).rules.start(CHANCE)
    first, other, again = (start.after(move, CHANCE).observe()["obs"] for move in (0, 1, 0))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("algo=alpha_zero env=kuhn_poker", "what this game hides"),
        ("algo=alpha_zero env=lunarlander", "load_state_dict"),
        ("algo=alpha_zero env=cartpole", "env.backend=copies"),
        ("algo=alpha_zero env=open_spiel env.id=conect_four", "connect_four"),
        ("algo=alpha_zero env=open_spiel env.id=matrix_rps", "not played in turns"),
        ("algo=alpha_zero env=connect_four env.kwargs.colour=1", "env.kwargs"),
        ("algo=leela_chess_zero env=tictactoe", "env=chess"),
        (f"algo=alpha_star {LAKE}", "game for two"),
    ],
)
def test_what_cannot_be_played_is_refused(overrides, message):
    with pytest.raises(SettingError, match=message):
        build(overrides)


@pytest.mark.parametrize("algo", ["alpha_zero algo.simulations=2", "alpha_star", "ppo"])
@pytest.mark.parametrize("env", ["connect_four", "open_spiel env.id=pig env.kwargs.winscore=8"])
def test_other_games_train(algo, env):
    assert iterate(build(f"algo={algo} env={env}"), 3).metrics


def test_a_poker_player_sees_only_its_own_card():
    deals = {tuple((p := after(OpenSpiel("kuhn_poker"))).state.history()): p for _ in range(60)}
    seen = {deal: position.observe()["board"].tobytes() for deal, position in deals.items()}
    assert len(deals) == 6 and len(set(seen.values())) == 3
    assert seen[0, 1] == seen[0, 2]


@pytest.fixture(scope="module")
def league():
    return iterate(build("algo=alpha_star steps=600 algo.generations=4 algo.table_games=10"), 90)


def test_every_role_learns_and_leaves_snapshots_that_never_change():
    league = iterate(build("algo=alpha_star steps=400 algo.generations=4 algo.table_games=4"), 36)
    early = [{k: v.clone() for k, v in each.items()} for each in league.roster.snapshots]
    iterate(league, 36)
    assert {name.split()[0] for name in league.roster.names} == set(league.roles)
    assert len(set(league.roles)) == 3 and len(league.roster.names) > len(early) > 3
    assert_same(early, league.roster.snapshots[: len(early)])
    assert len({each["actor.output.bias"][0].item() for each in early}) == len(early)


def test_each_role_meets_its_own_opponents_and_the_hard_ones_most(league):
    def met(member):
        return Counter(league.draw_opponent(member, CHANCE) for _ in range(3000))

    for rates in league.win_rates:
        rates.update({(True, index): 1.0 for index in range(len(league.makers))})
        rates.update({(True, 0): 0.5, (True, 1): 0.0, (False, 0): 0.5})
    assert met(0)[False, 0] == pytest.approx(0.35 * 3000, rel=0.1)
    assert set(met(1)) == {(False, 0)}
    assert met(2)[True, 1] == pytest.approx(0.8 * 3000, rel=0.05) and (False, 0) not in met(2)
    league.win_rates[1][False, 0] = 0.1
    assert met(1)[True, 0] > 1000


def test_a_main_exploiter_that_wins_is_frozen_early_and_starts_again(league):
    exploiter, now = league.members[1], league.frozen_at[1] + 100
    league.win_rates[1][False, 0] = 0.6
    assert not league.is_ripe(1, now)
    league.win_rates[1][False, 0] = 0.8
    assert league.is_ripe(1, now)
    league.snapshot(1, now)
    assert_same(exploiter.policy.state_dict(), exploiter.at_birth[0])


def test_a_member_learns_from_its_own_plies_with_its_own_result(league):
    def folding(positions):
        return [0] * len(positions)

    matches = [Match((folding, league.player), after(league.rules), CHANCE) for _ in range(20)]
    play(matches)
    batch = league.experience(matches)
    assert batch.reward[:, 0].tolist() == [-match.position.result for match in matches]
    assert batch.terminated.all() and (batch.obs["board"][..., -1] == 1).all()


def test_the_mixture_and_the_ratings_of_known_tables():
    cycle = np.array([[0, -1, 2, 1], [1, 0, -1, 1], [-2, 1, 0, 1], [-1, -1, -1, 0]]) / 2
    assert nash(cycle) == pytest.approx([0.25, 0.5, 0.25, 0], abs=0.01)
    assert ratings(np.array([[0, -9 / 11], [9 / 11, 0]])) == pytest.approx([0, 400])


def test_a_run_holds_its_payoff_table_and_its_mixture(tmp_path):
    run(tmp_path, "algo=alpha_star algo.generations=2 algo.table_games=10")
    with (tmp_path / "league.csv").open() as file:
        rows = list(csv.DictReader(file))
    payoffs = np.array([[float(row[other["player"]]) for other in rows] for row in rows])
    assert payoffs.any() and (payoffs == -payoffs.T).all()
    weights = [float(row["weight"]) for row in rows if float(row["weight"]) > 1e-3]
    assert [w for w, _ in load_mixture(tmp_path) if w > 1e-3] == pytest.approx(weights, abs=1e-3)
    with pytest.raises(StorageError, match="holds no league"):
        load_mixture(RunFolder(tmp_path).best)


def test_a_person_can_play_and_mistype(tmp_path, monkeypatch, capsys):
    run(tmp_path, "algo=alpha_zero steps=10")
    squares = "".join(f"{row},{column}\n" for row in range(3) for column in range(3))
    monkeypatch.setattr("sys.stdin", io.StringIO(f"nine\n\n{squares}"))
    main(["play", str(tmp_path), "--second", "--simulations", "300"])
    shown = capsys.readouterr().out
    assert "That is not one move" in shown and "It plays x(" in shown
    assert shown.endswith("You lose.\n")
    monkeypatch.setattr("sys.stdin", io.StringIO())
    main(["play", str(tmp_path)])
    assert capsys.readouterr().out.endswith("You left the game.\n")
