"""`manyhead import-sb3`, on files that Stable-Baselines3 wrote."""

import base64
import json
import os
import pickle
import zipfile

import numpy as np
import pytest
from record_sb3_fixtures import FOLDER, MODELS
from support import build, toy

from manyhead import load_policy
from manyhead.cli.main import main


def imported(tmp_path, name, model=None, action=None):
    _, _, obs, own_action, normalizes, _ = MODELS[name]
    words = ["import-sb3", model or FOLDER / f"{name}.zip", "--env", "toys:Spaces"]
    words += ["--output", tmp_path / "run", f"env.kwargs.obs={obs}"]
    words += [f"env.kwargs.action={action or own_action}"]
    main(list(map(str, words + ["--normalizer", FOLDER / f"{name}.pkl"] * normalizes)))
    return tmp_path / "run"


@pytest.mark.parametrize("name", [name for name in MODELS if name != "gelu"])
def test_actions_equal_those_of_the_original(tmp_path, name):
    recorded = dict(np.load(FOLDER / f"{name}.npz"))
    expected = recorded.pop("actions")
    actions, _ = load_policy(imported(tmp_path, name)).predict(recorded.get("obs", recorded))
    np.testing.assert_allclose(actions, expected, atol=1e-5, rtol=0)
    assert len(np.unique(expected, axis=0)) > 1


@pytest.mark.parametrize("name", ["ppo", "sac"])
def test_an_imported_run_evaluates_and_starts_another(tmp_path, capsys, name):
    folder, (_, _, obs, action, *_) = imported(tmp_path, name), MODELS[name]
    main(["eval", str(folder), "--episodes", "2"])
    assert "over 2 episodes" in capsys.readouterr().out
    started = build(f"algo={name} start_from={folder}", toy("Spaces", obs=obs, action=action))
    assert started.policy.observer.normalizers[0].clip == 1.2
    assert started.policy.actor.output.bias.equal(load_policy(folder).policy.actor.output.bias)


def test_what_cannot_be_reproduced_is_refused_by_name(tmp_path):
    with pytest.raises(SystemExit, match="activation GELU"):
        imported(tmp_path, "gelu")
    with pytest.raises(SystemExit, match="The model's actions are"):
        imported(tmp_path, "ddpg", action="box")
    with pytest.raises(SystemExit, match="is not a saved model"):
        imported(tmp_path, "ddpg", FOLDER / "ddpg.npz")
    assert not (tmp_path / "run").exists()


def test_pickled_code_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with (
        zipfile.ZipFile(FOLDER / "dqn.zip") as real,
        zipfile.ZipFile(tmp_path / "x.zip", "w") as fake,
    ):
        data = json.loads(real.read("data"))
        data["policy_class"][":serialized:"] = base64.b64encode(pickle.dumps(Trap())).decode()
        fake.writestr("data", json.dumps(data))
        fake.writestr("policy.pth", real.read("policy.pth"))
    with pytest.raises(SystemExit, match="cannot be imported"):
        imported(tmp_path, "dqn", tmp_path / "x.zip")
    assert not (tmp_path / "ran").exists()
