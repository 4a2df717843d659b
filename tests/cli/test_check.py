"""`manyhead check`."""

import re

import pytest
from support import robot, toy

from manyhead.cli.main import main


def report(capsys, overrides):
    main(["check", *overrides.split(), "--seconds", "0.05"])
    return re.sub(" +", " ", capsys.readouterr().out)


def test_a_sound_environment_is_described(capsys):
    text = report(capsys, toy("Toll"))
    for fact in (
        "Observation 'obs' box [1], float32, from 0 to 9; seen 1 to 5",
        "Reward of a step 0 to 1",
        "Numbers in info cost, clock/time, is_success",
        "A seed repeats it yes\nIt resumes exactly yes\nNo problem was found.",
    ):
        assert fact in text
    fitting = set(re.search("that fit (.*)", text)[1].split(", "))
    assert {"ppo", "dqn", "sac"} <= fitting and not fitting & {"td3", "qmix", "maml"}


def test_bounds_that_differ_between_elements_are_listed(capsys):
    assert "float32, from [-1, -3] to [2, 3]" in report(capsys, robot("Line"))


@pytest.mark.parametrize(
    ("overrides", "remedy"),
    [
        (toy("Unrepeatable"), "self.np_random"),
        (toy("Wearing"), "state_dict()"),
        (toy("Counter", length=10**9), "TimeLimit"),
        (toy("Counter"), "reward never varied"),
        (toy("Spaces", action="unbounded"), "env.action_bounds"),
    ],
)
def test_each_problem_comes_with_its_remedy(capsys, overrides, remedy):
    assert re.search(f"Problem: .*{re.escape(remedy)}", report(capsys, overrides))
