"""A setting that is changed in mid-run takes effect, or is refused."""

import pytest
import torch
from support import Killed, assert_same_run, build, iterate, kill_at, rows_of, run
from toy_parts import At

from manyhead import resume
from manyhead.errors import SettingError


def test_a_changed_rate_is_used_and_outlasts_a_resume(tmp_path):
    plan = "algo=ppo algo.schedule=fixed checkpoint.every=48"
    change = At(2, lambda algorithm: setattr(algorithm, "learning_rate", 0.125))
    run(tmp_path / "whole", plan, callbacks=[change])
    rates = [float(row["learn/learning_rate"]) for row in rows_of(tmp_path / "whole")]
    assert rates == [pytest.approx(4e-4)] * 2 + [0.125] * 6
    with pytest.raises(Killed):
        run(tmp_path / "broken", plan, callbacks=[change], listeners=[kill_at(120)])
    resume(tmp_path / "broken", quiet=True)
    assert_same_run(tmp_path / "whole", tmp_path / "broken")


@pytest.mark.parametrize(
    "algo, name, value",
    [
        *(("ppo", *pair) for pair in (("gamma", 0.1), ("clip_ratio", 1e-4), ("epochs", 5))),
        *(("ppo", *pair) for pair in (("gradient_clip", 1e-6), ("entropy_coeff", 9.0))),
        *(("sac", *pair) for pair in (("gamma", 0.1), ("tau", 0.9), ("n_step", 4))),
        *(("sac", *pair) for pair in (("batch_size", 3), ("critic_learning_rate", 0.1))),
    ],
)
def test_no_change_is_ignored(algo, name, value):
    changed, same = (iterate(build(f"algo={algo}"), 2) for _ in range(2))
    try:
        setattr(changed, name, value)
    except SettingError as error:
        assert f"algo.{name} cannot change" in str(error) and getattr(changed, name) != value
    else:
        pairs = zip(iterate(changed, 2).parameters(), iterate(same, 2).parameters(), strict=True)
        assert not all(torch.equal(*pair) for pair in pairs)


@pytest.mark.parametrize(
    "name, value", [("learning_rate", -0.01), ("epochs", 0), ("entropy_coeff", float("nan"))]
)
def test_a_value_out_of_range_is_refused(name, value):
    ppo = build("algo=ppo")
    before = getattr(ppo, name)
    with pytest.raises(SettingError, match=f"algo.{name}={value} is refused"):
        setattr(ppo, name, value)
    assert getattr(ppo, name) == before


def test_a_schedule_may_end_at_zero_and_only_a_misspelt_setting_is_warned_of(caplog):
    ppo = build("algo=ppo")
    ppo.learning_rate, ppo.my_counter = 0.0, 1
    assert "no setting" not in caplog.text
    ppo.entropy_coef = 0.1
    assert "Did you mean 'entropy_coeff'?" in caplog.text
