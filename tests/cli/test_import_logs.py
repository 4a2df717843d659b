"""`manyhead import-logs`."""

import json

import h5py
import minari
import numpy as np
import pyarrow
import pytest
from pyarrow import parquet
from support import build, run

from manyhead.cli.main import main
from manyhead.errors import SettingError, StorageError

# A terminal after three steps, and a time-out after four more.
LOG = {
    "observations": np.arange(21.0).reshape(7, 3) / 32,
    "actions": np.linspace(-1.5, 1.5, 7)[:, None],
    "rewards": np.arange(7.0),
    "terminals": np.arange(7) == 2,
    "timeouts": np.arange(7) == 6,
}


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


def as_csv(log):
    columns = {
        f"{name}_{i}" if values.ndim > 1 else name: values.reshape(7, -1)[:, i]
        for name, values in log.items()
        for i in reversed(range(values.size // 7))
    }
    return "\n".join(
        ",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]
    )


def written(folder, suffix, log=LOG):
    path = folder / f"log.{suffix}"
    if suffix == "npz":
        np.savez(path, **log)
    elif suffix == "parquet":
        parquet.write_table(pyarrow.table({k: v.tolist() for k, v in log.items()}), path)
    elif suffix == "csv":
        path.write_text(as_csv(log))
    else:
        with h5py.File(path, "w") as file:
            file.update(log | {"infos/qpos": np.zeros(7), "metadata/algorithm": "SAC"})
    return path


def episodes_of(path, *options):
    main(["import-logs", str(path), "--id", "lab/log-v0", *options])
    return list(minari.load_dataset("lab/log-v0").iterate_episodes())


def assert_is_the_log(episodes):
    first, second = episodes
    assert first.rewards.tolist() == [0, 1, 2] and first.terminations.tolist() == [0, 0, 1]
    assert second.rewards.tolist() == [3, 4, 5] and second.truncations.tolist() == [0, 0, 1]
    assert second.observations.tolist() == LOG["observations"][3:].tolist()
    assert first.actions.tolist() == LOG["actions"][:3].tolist()


@pytest.mark.parametrize("suffix", ["npz", "hdf5", "csv", "parquet"])
def test_every_format_gives_the_same_episodes(tmp_path, capsys, suffix):
    assert_is_the_log(episodes_of(written(tmp_path, suffix), "--env", "Pendulum-v1"))
    assert "Wrote 2 episodes and 6 steps. 1 end in a terminal" in capsys.readouterr().out


def test_a_spreadsheets_csv_with_named_columns_trains(tmp_path):
    text = (
        as_csv(LOG).replace("observations_", "q").replace("rewards", "pay").replace("True", "TRUE")
    )
    text = "Robot log;;\n\n" + text.replace(",", ";").replace(".", ",") + "\n;;\n"
    (tmp_path / "log.csv").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    options = ["--observations", "q*", "--rewards", "pay", "--separator", ";", "--decimal", ","]
    assert_is_the_log(episodes_of(tmp_path / "log.csv", *options))
    assert run(tmp_path / "run", "algo=bc dataset=lab/log-v0")["status"] == "finished"


def test_next_observations_keep_the_last_step_and_show_an_unmarked_end(tmp_path):
    later = np.roll(LOG["observations"], -1, 0) + 0.25 * (np.arange(7) == 4)[:, None]
    episodes = episodes_of(written(tmp_path, "npz", LOG | {"next_observations": later}))
    assert [len(episode.rewards) for episode in episodes] == [3, 2, 2]
    assert episodes[1].observations[-1].tolist() == later[4].tolist()


def test_a_done_at_the_time_limit_is_a_time_out(tmp_path):
    log = {k: LOG[k] for k in ("observations", "actions", "rewards")}
    path = written(tmp_path, "npz", log | {"dones": LOG["terminals"] | LOG["timeouts"]})
    assert_is_the_log(episodes_of(path, "--episode-length", "4"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"actions": np.linspace(20, 50, 7)}, "runs from 20 to 45, but the space allows -2 to 2"),
        ({"rewards": np.zeros(6)}, "one row for each step"),
        ({"rewards": np.float32([0, 0, np.nan, 0, 0, 0, 0])}, "NaN or infinite at step 2"),
        ({"terminals": np.arange(7)}, "must be 0 or 1"),
        ({"observations": np.zeros((7, 4))}, "of the environment has 3"),
        ({"terminals": None, "timeouts": None}, "Nothing marks the ends"),
        ({"rewards": None}, "Name the rewards with --rewards"),
        ({"episode": np.arange(7) % 2}, "Sort them by episode"),
        ({"episode": np.zeros(7)}, "must be in order of time"),
    ],
)
def test_bad_logs_are_refused_and_nothing_is_written(tmp_path, change, message):
    log = {name: column for name, column in (LOG | change).items() if column is not None}
    with pytest.raises(SystemExit, match=message):
        episodes_of(written(tmp_path, "npz", log), "--env", "Pendulum-v1")
    assert not minari.list_local_datasets()


def test_a_dataset_with_actions_in_other_units_is_refused_unless_clipping_is_asked_for(tmp_path):
    episodes_of(written(tmp_path, "npz", LOG | {"actions": np.linspace(20, 50, 7)}))
    with pytest.raises(SettingError, match="runs from 20 to 45.*clip_actions=true"):
        build("algo=bc dataset=lab/log-v0 env=pendulum")
    assert build("algo=bc dataset=lab/log-v0 env=pendulum clip_actions=true").replay.checksum


def test_an_old_environment_spec_loads_and_half_a_download_names_the_remedy(tmp_path):
    episodes_of(written(tmp_path, "npz"), "--env", "Pendulum-v1")
    storage = minari.load_dataset("lab/log-v0").storage
    old = json.loads(storage.metadata["env_spec"]) | {
        "autoreset": False,
        "apply_api_compatibility": False,
    }
    storage.update_metadata({"eval_env_spec": json.dumps(old)})
    assert build("algo=bc dataset=lab/log-v0").spec.continuous_size == 1
    (storage.data_path / "main_data.hdf5").unlink()
    with pytest.raises(StorageError, match="delete .* to fetch it again"):
        build("algo=bc dataset=lab/log-v0")


def test_names_with_slashes_are_keys_only_within_one_group(tmp_path):
    rest = "action,reward,done\n1,2,0,0,0\n3,4,1,0,1"
    (tmp_path / "a.csv").write_text(f"Robot log,May\nspeed (m/s),wind (m/s),{rest}")
    assert episodes_of(tmp_path / "a.csv", "--observations", "*m/s)")[0].observations[
        0
    ].tolist() == [1, 2]
    minari.delete_dataset("lab/log-v0")
    (tmp_path / "b.csv").write_text(f"obs/pos_0,obs/pos_1,{rest}")
    assert episodes_of(tmp_path / "b.csv")[0].observations["pos"][0].tolist() == [1, 2]


@pytest.mark.parametrize("start", [-1, 0, 1])
def test_counted_choices_may_begin_anywhere(tmp_path, start):
    log = LOG | {"actions": np.arange(7) % 3 + start}
    first, _ = episodes_of(written(tmp_path, "csv", log), "--choices", "3")
    space = minari.load_dataset("lab/log-v0").action_space
    assert (space.start, space.n) == (start, 3)
    assert first.actions.tolist() == [start, start + 1, start + 2]
