"""Recording Minari datasets, and learning from them."""

import json

import gymnasium as gym
import minari
import numpy as np
import pytest
from support import build, run, toy

from manyhead import load_policy
from manyhead.cli.main import main
from manyhead.datasets.minari_io import write_dataset
from manyhead.errors import SettingError, StorageError
from manyhead.run.resuming import resume

pytestmark = pytest.mark.filterwarnings("ignore:`")


@pytest.fixture(autouse=True)
def minari_on_this_machine_only(tmp_path, monkeypatch):
    def download(name):
        raise ConnectionError("no network")

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setattr(minari, "download_dataset", download)


def episode(**changes):
    fields = {
        "observations": np.zeros((4, 3), np.float32),
        "actions": np.ones((3, 1), np.float32),
        "rewards": [1.0, 2, 3],
        "terminations": [False] * 3,
        "truncations": [False, False, True],
    }
    return fields | changes


def write(*episodes, name="lab/mine-v0"):
    env = gym.make("Pendulum-v1")
    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}
    return write_dataset(name, episodes, **spaces)


def test_a_mix_of_runs_is_recorded_and_learned_from_in_its_own_environment(tmp_path, capsys):
    runs = [str(tmp_path / algo) for algo in ("random", "ppo")]
    for folder in runs:
        run(folder, f"algo={folder.rpartition('/')[2]} env=pendulum env.kwargs.g=3.0")
    main(["collect", *runs, "--episodes", "1", "2", "--dataset", "lab/mixed-v0"])
    assert "manyhead train algo=bc dataset=lab/mixed-v0" in capsys.readouterr().out
    dataset = minari.load_dataset("lab/mixed-v0")
    assert dataset.total_episodes == 3 and dataset.recover_environment().unwrapped.g == 3
    last = dataset[2]
    assert last.truncations[-1] and not last.terminations.any()
    actions = load_policy(runs[1]).predict(last.observations[:-1])[0]
    np.testing.assert_allclose(actions, last.actions, atol=1e-6)
    assert len(run(tmp_path / "bc", "algo=bc dataset=lab/mixed-v0")["returns"]) == 2
    assert load_policy(tmp_path / "bc").config["env"]["kwargs"] == {"g": 3.0}
    with pytest.raises(SystemExit, match="exists"):
        main(["collect", *runs, "--dataset", "lab/mixed-v0"])


def test_images_dicts_and_mixed_actions_are_recorded_exactly(tmp_path):
    env = toy("Spaces", obs="dict", action="mixed")
    run(tmp_path / "random", "algo=random", env)
    main(["collect", str(tmp_path / "random"), "--episodes", "2", "--dataset", "odd-v0"])
    for algo in ("bc", "marwil", "dt"):
        assert run(tmp_path / algo, f"algo={algo} dataset=odd-v0")["return_mean"] == 7


def test_a_dataset_of_minaris_own_collector_trains(tmp_path):
    env = gym.make("CartPole-v1", max_episode_steps=5)
    played = episode(observations=np.zeros((4, 4), np.float32), actions=np.array([0, 1, 0]))
    minari.create_dataset_from_buffers(
        "theirs-v0", [minari.data_collector.EpisodeBuffer(**played)], env
    )
    assert run(tmp_path / "run", "algo=cql dataset=theirs-v0")["returns"] == [5, 5]


def test_training_needs_no_environment(tmp_path):
    write(episode())
    result = run(tmp_path / "run", "algo=crr dataset=lab/mine-v0")
    assert (result["status"], result["returns"]) == ("finished", [])
    assert load_policy(tmp_path / "run/checkpoints/best.ckpt").predict(np.zeros(3))[0].shape == (1,)
    assert resume(tmp_path / "run", ["steps=400"])["env_steps"] >= 400
    with pytest.raises(SystemExit, match="no environment"):
        main(["eval", str(tmp_path / "run")])


def test_logged_actions_are_brought_to_the_policys_units():
    write(episode())
    ring = build("algo=bc dataset=lab/mine-v0").replay.ring
    assert ring.read("action", np.flatnonzero(ring.is_step)).flatten().tolist() == [0.5] * 3


@pytest.mark.parametrize(
    ("episodes", "env", "message"),
    [
        ([], "pendulum", "it is empty"),
        (
            [episode(), episode(rewards=[0, np.nan, 0])],
            "pendulum",
            "episode 1: its rewards hold NaN at step 1",
        ),
        (
            [episode(observations=np.full((4, 3), np.inf))],
            "none",
            "episode 0: its observations hold inf",
        ),
        ([episode(actions=np.full((3, 1), np.nan))], "pendulum", "episode 0: its actions hold NaN"),
        ([episode(actions=np.ones((3, 2)))], "pendulum", r"episode 0: actions has shape \(3, 2\)"),
        ([episode()], "cartpole", r"'obs' of the observations is box \[3\], .* box \[4\]"),
    ],
)
def test_unsound_data_is_refused_with_the_episode_and_field(tmp_path, episodes, env, message):
    write(*episodes)
    with pytest.raises(SettingError, match=message):
        run(tmp_path / "run", f"algo=bc dataset=lab/mine-v0 env={env}")
    assert not (tmp_path / "run").exists()


def test_a_missing_dataset_is_looked_for_among_the_published_ones(monkeypatch):
    write(episode())
    with pytest.raises(SettingError, match="cannot be downloaded.*Did you mean 'lab/mine-v0'"):
        build("algo=bc dataset=lab/mien-v0")
    monkeypatch.setattr(minari, "download_dataset", lambda name: write(episode(), name=name))
    assert build("algo=bc dataset=lab/published-v0").replay.ring.is_step.sum() == 3


def test_a_datasets_environment_may_not_run_a_strangers_code():
    spec = json.loads(gym.spec("Pendulum-v1").to_json()) | {"entry_point": "stranger:Env"}
    write(episode()).storage.update_metadata({"env_spec": json.dumps(spec)})
    with pytest.raises(SettingError, match="MANYHEAD_ALLOW=stranger.*env=none"):
        build("algo=bc dataset=lab/mine-v0")


def test_a_run_does_not_resume_on_changed_data(tmp_path):
    write(episode())
    run(tmp_path / "run", "algo=bc dataset=lab/mine-v0")
    minari.delete_dataset("lab/mine-v0")
    write(episode(rewards=[9.0, 9, 9]))
    with pytest.raises(StorageError, match="dataset has changed"):
        resume(tmp_path / "run", ["steps=400"])


def test_only_scripted_tasks_make_their_own_data():
    with pytest.raises(SettingError, match="Give dataset=MINARI_ID"):
        build("algo=bc env=acrobot")
