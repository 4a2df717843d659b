"""Signals, batch transforms, added losses and value heads."""

import pytest
from support import Killed, assert_same_run, build, iterate, kill_at, rows_of, run, toy

from manyhead import LocalCollector, WorkerGroup, resume
from manyhead.errors import EnvError, SettingError

PPO = f"algo=ppo {toy('Toll')} steps=1200 algo.learning_rate=0.03"
DQN = f"algo=dqn {toy('Toll')} steps=1200 algo.learning_rate=0.03 algo.updates=8"


def extension(name, *settings):
    own = [f"_target_=toy_parts.{name}", *settings]
    return " ".join(f"+extensions.mine.{setting}" for setting in own)


@pytest.mark.parametrize(
    "task, added",
    [
        (PPO, extension("Fine", "price=3")),
        (PPO, extension("Timid")),
        (DQN, extension("Fine", "price=3")),
        (DQN, extension("LateFine")),
    ],
)
def test_each_hook_changes_what_is_learned(tmp_path, task, added):
    assert run(tmp_path / "with", task, added)["return_mean"] == 0
    assert run(tmp_path / "without", task)["return_mean"] == 5


def test_a_value_head_learns_a_signal_and_resumes_exactly(tmp_path):
    plan = PPO, extension("CostCritic"), "algo.steps_per_env=20 checkpoint.every=200"
    run(tmp_path / "whole", *plan)
    at_start = float(rows_of(tmp_path / "whole")[-1]["learn/mine/at_start"])
    assert at_start == pytest.approx(1 + 2 + 3 + 4 + 5, abs=0.5)
    with pytest.raises(Killed):
        run(tmp_path / "broken", *plan, listeners=[kill_at(500)])
    resume(tmp_path / "broken", quiet=True)
    assert_same_run(tmp_path / "whole", tmp_path / "broken")


def test_a_hook_that_would_not_be_called_and_a_missing_signal_are_refused():
    with pytest.raises(SettingError, match=r"defines replayed\(\), which PPO never calls"):
        build(PPO, extension("LateFine"))
    with pytest.raises(EnvError, match="signal 'cost' .* is_success"):
        iterate(build("algo=ppo", toy("Counter"), extension("Fine", "price=1")), 1)


class Brief(LocalCollector):
    def collect(self, steps, mode="explore"):
        return super().collect(steps // 2, mode)


class BriefGroup(WorkerGroup):
    def make_collector(self, env, policy, seed):
        return Brief(env, policy, seed)


def test_a_users_own_collector_is_used(monkeypatch):
    monkeypatch.setenv("MANYHEAD_ALLOW", __name__)
    assert iterate(build(f"algo=sac collector._target_={__name__}.BriefGroup"), 1).env_steps == 12
