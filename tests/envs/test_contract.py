"""Whatever spaces an environment has and whatever it returns: it trains, or is told why not."""

import re
import sys
import types
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Killed, assert_same_run, build, iterate, kill_at, run, toy
from toys import Counter, Given, Tolls

import manyhead
from manyhead import EnvError, EnvMaker, SettingError
from manyhead.envs.wrappers import ActionMask

SHAPES = st.sampled_from([(), (1,), (3,), (2, 2)])
LEAVES = st.one_of(
    st.builds(spaces.Discrete, st.integers(1, 4), start=st.integers(-5, 5)),
    st.builds(spaces.MultiDiscrete, st.just([2, 3]), start=st.sampled_from([[0, 0], [-4, 7]])),
    st.builds(spaces.MultiBinary, st.sampled_from([2, (2, 2)])),
    st.builds(
        lambda low, shape, kind: spaces.Box(low, low + 3, shape, kind),
        st.integers(0, 100),
        SHAPES,
        st.sampled_from([np.float16, np.float32, np.float64, np.uint8, np.int32]),
    ),
)
KEYS = st.sampled_from([0, 2, -1, "b", "a", "a b", "é.x", (1, 2), np.int64(7)])
SPACES = st.recursive(
    LEAVES,
    lambda parts: st.one_of(
        st.lists(parts, min_size=1, max_size=3).map(spaces.Tuple),
        st.lists(st.tuples(KEYS, parts), min_size=1, max_size=3, unique_by=lambda p: p[0]).map(
            spaces.Dict
        ),
    ),
    max_leaves=5,
)


def structure(value):
    if isinstance(value, dict):
        return [(key, structure(part)) for key, part in value.items()]
    if isinstance(value, tuple):
        return tuple(map(structure, value))
    return value.shape, value.dtype


def stepped(make, steps=6, **options):
    env = EnvMaker(id=make, count=2, **options).for_training()
    env.reset(0)
    for _ in range(steps):
        choices = [torch.randint(count, (2, 1)) for count in env.spec.choices]
        env.step(torch.cat([3 * torch.randn(2, env.spec.continuous_size), *choices], -1))
    return env


@settings(deadline=None, derandomize=True, max_examples=150)
@given(SPACES, SPACES)
def test_every_action_lies_in_its_space_with_the_structure_of_a_sample(obs, action):
    for taken in stepped(partial(Given, obs, action)).backend.envs[0].actions:
        assert action.contains(taken) and structure(taken) == structure(action.sample())


ODD = [None, "text", b"", [], [1, [2]], {"a": 1}, {1, 2}, 1j, 10**400, object(), np.nan, np.ones(3)]
ODD += [np.array(["a", "b"]), torch.ones(2, 2), [None, None], 0.5, np.float32]


@pytest.mark.parametrize("place", ["whole", 0, 1, 2, 3, 4, "in info"])
def test_a_malformed_step_is_an_env_error_and_never_a_traceback(place):
    for odd in ODD:

        def change(result, odd=odd):
            if place == "in info":
                return *result[:4], {"key": odd, 3: odd}
            return odd if place == "whole" else (*result[:place], odd, *result[place + 1 :])

        is_fine = place == "in info" or (place == 1 and type(odd) is float and odd == 0.5)
        if is_fine or (place == 4 and isinstance(odd, dict | None)):
            assert stepped(partial(Given, change=change)).steps == 6
        else:
            with pytest.raises(EnvError, match="Copy 0, step 1"):
                stepped(partial(Given, change=change))


def test_a_policy_gives_integer_keys_back_as_keys(tmp_path):
    action = spaces.Dict({1: spaces.Discrete(2), 2: spaces.Discrete(3, start=10)})
    run(tmp_path, "algo=ppo", env=lambda: Given(action=action))
    assert action.contains(manyhead.load_policy(tmp_path).predict(np.zeros(2))[0])


def test_bare_numbers_ragged_masks_and_ignored_keys_train():
    bare = partial(Given, spaces.Box(0, 1, (1,)), change=lambda result: (0.5, *result[1:]))
    assert stepped(bare, 1).obs["obs"].tolist() == [[0.5], [0.5]]

    class Ragged(Given):
        def action_masks(self):
            return np.int8([1, 0]), np.int8([0, 1, 1])

    masked = stepped(partial(Ragged, action=spaces.MultiDiscrete([2, 3])), wrappers=[ActionMask])
    assert masked.obs["action_mask"][0].tolist() == [1, 0, 0, 1, 1]
    texts = partial(Given, spaces.Dict(x=spaces.Box(0, 1, (2,)), mission=spaces.Text(8)))
    with pytest.raises(SettingError, match=re.escape("env.ignored=[mission]")):
        stepped(texts)
    assert list(stepped(texts, ignored=["mission"]).obs) == ["x"]
    with pytest.raises(SettingError, match="Did you mean 'mission'"):
        stepped(texts, ignored=["mision"])


def test_functions_and_classes_make_environments_and_resume(tmp_path):
    assert run(tmp_path / "a", "algo=a2c", toy("make_counter", length=3))["returns"] == [3, 3]
    assert manyhead.compose(["algo=ppo"], env=Counter)["env"]["id"] == "toys:Counter"
    assert run(tmp_path / "b", "algo=a2c", env=lambda: Counter(length=4))["returns"] == [4, 4]
    assert manyhead.resume(tmp_path / "b", ["steps=240"], quiet=True)["returns"] == [4, 4]
    for foreign in ("gymnasium:make", "manyhead.cli.main:main", "toys:deepcopy"):
        with pytest.raises(SettingError, match="a function of your own"):
            build(f"env=gym env.id={foreign}")


def test_what_cannot_train_is_told_the_remedy(monkeypatch):
    class NoSeed(Given):
        def reset(self):
            pass

    class Alone(Given):
        def __init__(self):
            super().__init__()
            if hasattr(Alone, "exists"):
                raise OSError("the port is taken")
            Alone.exists = True

    old = types.ModuleType("legacy")
    old.Old = type("Old", (type("Env", (), {"__module__": "gym.core"}),), {})
    monkeypatch.setitem(sys.modules, "legacy", old)
    old_box, one = type("Box", (), {"__module__": "gym.spaces.box"})(), Given()
    for make, remedy in (
        (NoSeed, re.escape("reset(self, *, seed=None")),
        (Alone, "port is taken.*env.workers"),
        ("legacy:Old", "import gymnasium as gym"),
        (partial(Given, action=old_box), "import gymnasium as gym"),
        (lambda: one, "same environment twice"),
        (one, "several copies"),
        (partial(Given, action=spaces.Discrete(10**9)), "too large"),
        (lambda: Tolls(2), "num_envs"),
    ):
        with pytest.raises((SettingError, EnvError), match=remedy):
            stepped(make)


class Undeclared(Tolls):
    """As ManiSkill: it resets in the same step, does not say so, and uses the older key."""

    def __init__(self, num_envs):
        super().__init__(num_envs, "SameStep")
        self.metadata = {}

    def step(self, actions):
        *rest, info = super().step(actions)
        return *rest, {k.replace("final_obs", "final_observation"): v for k, v in info.items()}


def test_a_vector_environment_must_say_when_it_resets():
    with pytest.raises(SettingError, match="env.autoreset=same_step"):
        stepped(Undeclared)
    env = stepped(Undeclared, 9, autoreset="same_step")
    outcome, ended = env.step(torch.ones(2, 1))
    assert [episode.length for episode in ended] == [5, 5] and outcome.next_obs["obs"][0] == 5
    with pytest.raises(SettingError, match="metadata says next_step"):
        stepped(Tolls, autoreset="same_step")
    with pytest.raises(SettingError, match="is for vector environments"):
        stepped(Given, autoreset="same_step")


def wrapped(*names):
    return f"env.wrappers=[{','.join(names)}]"


STACK = "{_target_:gymnasium.wrappers.FrameStackObservation,stack_size:3}"
NORMALIZERS = "gymnasium.wrappers.NormalizeReward", "gymnasium.wrappers.NormalizeObservation"


@pytest.mark.parametrize(
    "overrides",
    [
        f"{toy('Toll')} {wrapped(*NORMALIZERS, STACK)}",
        f"{toy('SelfSaving', length=7)} {wrapped(*NORMALIZERS, STACK)}",
    ],
)
def test_gymnasiums_wrappers_resume_exactly(tmp_path, caplog, overrides):
    plan = "algo=a2c checkpoint.every=72", overrides
    run(tmp_path / "whole", *plan)
    with pytest.raises(Killed):
        run(tmp_path / "broken", *plan, listeners=[kill_at(120)])
    manyhead.resume(tmp_path / "broken", quiet=True)
    assert_same_run(tmp_path / "whole", tmp_path / "broken")
    assert "cannot be restored" not in caplog.text


def test_state_that_outlives_a_reset_is_noticed_on_an_episodes_boundary(tmp_path, caplog):
    with pytest.raises(Killed):
        run(tmp_path, "algo=a2c checkpoint.every=72", toy("Wearing"), listeners=[kill_at(120)])
    manyhead.resume(tmp_path, quiet=True)
    assert "cannot be restored fully: Wearing.wear" in caplog.text


@pytest.mark.parametrize("algo", ["alpha_zero", "alpha_star"])
@pytest.mark.parametrize("game", ["tictactoe_v3", "connect_four_v3"])
def test_turn_based_pettingzoo_games_train_by_self_play(tmp_path, algo, game):
    with pytest.raises(SettingError, match="env=pettingzoo_turns"):
        build(f"algo=ppo env=pettingzoo env.id=pettingzoo.classic.{game}")
    result = run(
        tmp_path,
        f"algo={algo} env=pettingzoo_turns env.id=pettingzoo.classic.{game}",
        "steps=48 eval.max_steps=50",
    )
    assert set(result["returns"]) <= {-1, 0, 1} and result["env_steps"] >= 48


def test_a_turn_based_position_is_kept_while_others_are_played():
    maker = "algo=ppo env=pettingzoo_turns env.id=pettingzoo.classic.tictactoe_v3"
    game, chance = iterate(build(maker), 1).env.backend.envs[0], np.random.default_rng(0)
    position = game.start(chance)
    for move in (0, 3, 1, 4):
        position = position.after(move, chance)
    assert position.after(8, chance).after(5, chance).result == -1
    assert position.after(2, chance).result == 1 and position.moves() == [2, 5, 6, 7, 8]
    assert isinstance(game, gym.Env)
