"""The `optimizer` group."""

import pytest
import torch
from support import Killed, assert_same_run, build, env_for, in_process, iterate, kill_at, run

from manyhead import resume
from manyhead.config.catalog import options
from manyhead.errors import SettingError
from manyhead.optim.adam import Adam, AdamW
from manyhead.optim.torch_optimizer import TorchOptimizer


@pytest.mark.parametrize(
    "ours, settings, name",
    [(Adam, {}, "Adam"), (AdamW, {}, "AdamW"), (TorchOptimizer, {"name": "RMSprop"}, "RMSprop")],
)
def test_steps_equal_those_of_torch(ours, settings, name):
    a, b = (torch.linspace(-1, 2, 6).view(2, 3).clone().requires_grad_() for _ in range(2))
    optimizer = ours([a], 0.05, weight_decay=0.3, **settings)
    reference = getattr(torch.optim, name)([b], 0.05, weight_decay=0.3)
    for _ in range(10):
        optimizer.minimize(a.sin().sum())
        reference.zero_grad()
        b.sin().sum().backward()
        reference.step()
    torch.testing.assert_close(a, b)


@pytest.mark.parametrize("algo", options("algo"))
def test_the_choice_reaches_every_algorithm_or_is_refused(algo):
    try:
        algorithm = build(f"algo={algo}", env_for(algo), in_process(algo), "optimizer=adamw")
    except SettingError as error:
        assert "would have no effect" in str(error)
        assert algo in ("random", "ars", "bandit_linucb", "bandit_lints")
    else:
        kinds = {k: type(m) for k, m in algorithm.named_modules() if isinstance(m, Adam)}
        # Weight decay on a temperature or a multiplier would move its target.
        assert {
            kind for name, kind in kinds.items() if not name.startswith(("alpha", "factor"))
        } == {AdamW}
        algorithm.close()


def test_an_optimiser_of_torch_resumes_exactly_and_is_never_compiled(tmp_path):
    plan = "algo=sac optimizer=torch optimizer.name=SGD optimizer.kwargs.momentum=0.9"
    run(tmp_path / "whole", plan)
    with pytest.raises(Killed):
        run(tmp_path / "broken", plan, "checkpoint.every=72", listeners=[kill_at(120)])
    resume(tmp_path / "broken", quiet=True)
    assert_same_run(tmp_path / "whole", tmp_path / "broken")
    assert not iterate(build(plan, "compile=auto steps=1e6"), 2).update.compiled
    with pytest.raises(SettingError, match="cannot be compiled"):
        build(plan, "compile=true")


@pytest.mark.parametrize(
    "settings, message",
    [
        ("RMSProp", "RMSprop"),
        ("LBFGS", "cannot be used"),
        ("SGD optimizer.kwargs.lr=1", "algo.lea"),
    ],
)
def test_a_bad_choice_is_refused(settings, message):
    with pytest.raises(SettingError, match=message):
        build(f"optimizer=torch optimizer.name={settings}")


def test_the_moments_of_a_unit_without_gradient_never_become_subnormal():
    optimizer = Adam([torch.zeros(2, requires_grad=True)], 0.1)
    optimizer.descend(torch.tensor([1e-19, 1e-25]))
    for _ in range(500):
        optimizer.descend(torch.zeros(2))
        both = torch.cat([optimizer.momentum, optimizer.power]).abs()
        assert not ((both > 0) & (both < torch.finfo().tiny)).any()
