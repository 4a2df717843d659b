"""A user's own module in place of the hidden layers."""

import pytest
import torch
from support import build, iterate, run
from toy_parts import Normed

from manyhead import load_policy
from manyhead.errors import SettingError

ACTOR, CRITIC = (f"+{piece}.body._target_=toy_parts.Normed" for piece in ("actor", "critic"))


@pytest.mark.parametrize(
    "overrides, count",
    [
        (f"algo=ppo {ACTOR} {CRITIC}", 2),
        (f"algo=dppo net=gru exploration=gsde {ACTOR} {CRITIC}", 2),
        (f"algo=tqc {ACTOR} {CRITIC}", 3),
        (f"algo=td3 {ACTOR}", 1),
        *((f"algo={algo} env=cartpole {CRITIC}", 1) for algo in ("dqn", "iqn", "rainbow")),
    ],
)
def test_a_body_is_used_and_learns(overrides, count):
    algorithm = build(overrides)
    bodies = [m for m in algorithm.modules() if isinstance(m, Normed) and m[1].bias.requires_grad]
    iterate(algorithm, 3)
    assert len(bodies) == count and all(body[1].bias.any() for body in bodies)


def test_a_policy_with_a_body_loads_and_starts_another_run(tmp_path):
    run(tmp_path, "algo=ppo", ACTOR, "+actor.body.width=7")
    body = load_policy(tmp_path).policy.actor.body
    started = build(f"algo=ppo start_from={tmp_path}").policy.actor.body
    assert body.out_features == 7 and torch.equal(body[0].weight, started[0].weight)


@pytest.mark.parametrize(
    "overrides, message",
    [
        (f"{ACTOR} actor.hidden=[3]", "actor.hidden has no effect"),
        (f"{ACTOR} +actor.body.depth=3", "unexpected keyword argument 'depth'"),
        ("+actor.body._target_=toy_parts.Widthless", "needs an attribute out_features"),
        ("+actor.body._target_=strangers.Body", "MANYHEAD_ALLOW=strangers"),
    ],
)
def test_a_body_that_cannot_work_is_refused(overrides, message):
    with pytest.raises(SettingError, match=message):
        build("algo=ppo", overrides)
