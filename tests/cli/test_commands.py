"""eval, compare, record and export."""

import json
import sys
import tracemalloc

import numpy as np
import pytest
import torch
from support import run, toy

from manyhead import load_policy
from manyhead.cli.main import main
from manyhead.deploy.export import _ndtri
from manyhead.deploy.policy import load_with_env
from manyhead.deploy.video import record
from manyhead.ops.statistics import bootstrap, chance_of_beating, cvar, iqm
from manyhead.report.groups import group_runs, read_runs


def test_statistics_match_values_worked_by_hand():
    values = np.array([100.0, 1, 2, 3, 4, 5, 6, -50])
    assert (iqm(values), cvar(values, 0.25), cvar(values, 0.1)) == (3.5, -24.5, -50)
    assert iqm(np.array([0.0, 3, 12])) == pytest.approx(4)
    assert chance_of_beating(np.array([1, 3]), np.array([1, 2])) == 0.625


def test_the_bootstrap_has_the_normal_width_and_keeps_strata_apart():
    sample = np.random.default_rng(0).normal(size=400)
    _, low, high = bootstrap(lambda strata: strata[0].mean(-1), [sample])
    assert high - low == pytest.approx(2 * 1.96 * sample.std() / 20, rel=0.07)
    pooled = bootstrap(
        lambda strata: np.concatenate(strata, -1).mean(-1), [np.zeros(3), np.ones(3)]
    )
    assert pooled == (0.5, 0.5, 0.5)


def test_eval_reports_the_mean_the_tail_and_a_histogram(tmp_path, capsys):
    run(tmp_path, "algo=dppo measure=conditioned_cvar")
    capsys.readouterr()
    summaries = []
    for level in ("0.1", "1"):
        main(
            [
                "eval",
                str(tmp_path),
                "--episodes",
                "25",
                "--tail",
                "0.2",
                "--risk-level",
                level,
                "--json",
            ]
        )
        summaries.append(json.loads(capsys.readouterr().out))
    summary, returns = summaries[0], sorted(summaries[0]["returns"])
    assert len(returns) == 25 and returns != sorted(summaries[1]["returns"])
    assert (summary["cvar"], summary["episodes_in_tail"]) == (
        pytest.approx(np.mean(returns[:5])),
        5,
    )
    assert summary["interval"][0] < summary["return_mean"] < summary["interval"][1]
    main(["eval", str(tmp_path), "--episodes", "25"])
    output = capsys.readouterr().out
    assert (
        "95% interval" in output and "3 episodes in the tail; too few" in output and "###" in output
    )


HOSTILE = "<img src=x onerror=alert(1)> $a^ {{7*7}}"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for env in ("cartpole", "pendulum"):
        for index, choice in enumerate(("algo=dppo", "algo=ppo", "algo=ppo algo.gamma=0.5")):
            for seed in (0, 1):
                run(
                    folder / HOSTILE / f"{env}{index}{seed}",
                    f"env={env} seed={seed} steps=48 eval.every=24",
                    choice,
                )
    return folder


def test_runs_are_grouped_by_what_differs_seeds_aside(runs):
    tasks = group_runs(read_runs([runs, runs / HOSTILE]))
    assert list(tasks) == ["cartpole", "pendulum"]
    sizes = {label: len(group) for label, group in tasks["cartpole"].items()}
    assert sizes == {"dppo": 2, "ppo algo.gamma=0.5": 2, "ppo algo.gamma=0.99": 2}


def test_the_page_is_whole_and_keeps_names_as_text(runs, tmp_path, capsys, caplog):
    for name in ("named", "repeat"):
        run(tmp_path / name, "algo=a2c steps=24")
        config = tmp_path / name / "config.yaml"
        config.write_text(config.read_text().replace("name: a2c", f"name: '_{HOSTILE}'"))
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/result.json").write_text('{"status": "failed"}')
    main(["compare", str(runs), str(tmp_path), "--output", str(tmp_path / "page.html")])
    page, captured = (tmp_path / "page.html").read_text(), capsys.readouterr()
    for text in (page, captured.out):
        assert all(
            part in text for part in ("All tasks", "Too few seeds", "Probability of improvement")
        )
    assert "status is failed" in captured.err and "repeats seed 0" in captured.err
    assert "<img src=x" not in page and "&lt;img src=x onerror=alert(1)&gt; $a^ {{7*7}}" in page
    assert page.count('<img src="data:') == 2 and "://" not in page


@pytest.mark.parametrize(
    ("overrides", "name", "frames"),
    [
        ("env=pendulum", "a.mp4", 8),
        (toy("Counter"), "a b.gif", 5),
        ("env=pong", "a.mp4", 8),
        ("env=minatar_breakout", "a.gif", None),
    ],
)
def test_record_writes_every_frame(tmp_path, overrides, name, frames):
    from imageio_ffmpeg import read_frames

    run(tmp_path, "algo=random steps=1", overrides)
    main(["record", str(tmp_path), "--output", str(tmp_path / name), "--max-steps", "8"])
    _, *pictures = read_frames(str(tmp_path / name))
    assert len(pictures) == (frames or len(pictures)) and len(set(pictures)) > 1


def test_recording_keeps_no_frames(tmp_path):
    run(tmp_path, "algo=random steps=1")
    trained, maker = load_with_env(tmp_path, None)
    record(trained.policy, maker, tmp_path / "a.mp4", 1, 0, 1)
    tracemalloc.start()
    for _ in range(3):
        record(trained.policy, maker, tmp_path / "a.mp4", 1, 0, 30)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 500 * 500 * 3


def test_a_task_that_cannot_draw_itself_says_so(tmp_path):
    run(tmp_path, "algo=random steps=1", toy("Aiming"))
    with pytest.raises(SystemExit, match="render_mode='rgb_array'"):
        main(["record", str(tmp_path)])


def exported(tmp_path, overrides):
    import onnxruntime

    run(tmp_path, overrides, "steps=72")
    main(["export", str(tmp_path), "--output", str(tmp_path / "policy.onnx")])
    return onnxruntime.InferenceSession(tmp_path / "policy.onnx")


@pytest.mark.parametrize("count", [1, 7])
def test_onnx_takes_raw_dict_observations_and_gives_the_environments_units(tmp_path, count):
    session = exported(
        tmp_path, f"algo=sac exploration=gsde {toy('Spaces', obs='twins', action='box')}"
    )
    obs = {
        key: np.random.default_rng(0).uniform(*ends, (count, 2)).astype("f")
        for key, ends in (("z", (5, 9)), ("a", (-1, 1)))
    }
    (action,) = session.run(["action"], obs)
    np.testing.assert_allclose(action, load_policy(tmp_path).predict(obs)[0], atol=1e-5)
    assert ((action[:, 0] >= 10) & (action[:, 0] <= 12)).all()


def test_onnx_carries_memory(tmp_path):
    session, policy = (
        exported(tmp_path, "algo=dppo net=lstm measure=conditioned_cvar"),
        load_policy(tmp_path),
    )
    memory, state = np.zeros((2, 8), "f"), None
    for obs in np.random.default_rng(0).normal(size=(5, 2, 3)).astype("f"):
        action, memory = session.run(["action", "next_state"], {"obs": obs, "state": memory})
        expected, state = policy.predict(obs, state)
        np.testing.assert_allclose(action, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("overrides", "inputs", "outputs"),
    [
        (
            f"algo=iqn measure=cvar critic.acting_taus=uniform {toy('Spaces', obs='dict')}",
            ["image", "z"],
            ["action"],
        ),
        (
            f"algo=rainbow measure=wang {toy('Masked', actions=9, legal=3)}",
            ["x", "action_mask"],
            ["action"],
        ),
        (
            f"algo=ppo net=gru {toy('Spaces', obs='discrete', action='mixed')}",
            ["obs", "state"],
            ["gear", "push", "next_state"],
        ),
    ],
    ids=["iqn", "rainbow", "mixed"],
)
def test_other_policies_pass_their_own_check(tmp_path, overrides, inputs, outputs):
    session = exported(tmp_path, overrides)
    assert [each.name for each in session.get_inputs()] == inputs
    assert [each.name for each in session.get_outputs()] == outputs


def test_the_normal_quantile_for_onnx_is_torchs():
    shares = torch.linspace(1e-4, 1 - 1e-4, 999)
    torch.testing.assert_close(_ndtri(shares), torch.special.ndtri(shares), atol=1e-3, rtol=0)


def test_torch_export_takes_any_batch_and_keeps_the_offset(tmp_path):
    run(tmp_path, "algo=dqn", toy("Spaces"))
    main(["export", str(tmp_path), "--output", str(tmp_path / "policy.pt2")])
    module = torch.export.load(tmp_path / "policy.pt2").module()
    for obs in (torch.randn(1, 3), torch.randn(50, 3)):
        assert module(obs)[0].tolist() == load_policy(tmp_path).predict(obs)[0].tolist()
        assert set(module(obs)[0].tolist()) <= {5, 6, 7}


def test_an_export_that_disagrees_is_not_written(tmp_path, monkeypatch):
    run(tmp_path, "algo=ppo")
    wrong = {".pt2": lambda *_: (b"", lambda inputs: [np.ones((len(inputs[0]), 1))])}
    monkeypatch.setattr("manyhead.deploy.export.CONVERTERS", wrong)
    with pytest.raises(SystemExit, match="not written"):
        main(["export", str(tmp_path), "--output", str(tmp_path / "policy.pt2")])
    assert not (tmp_path / "policy.pt2").exists()


def test_training_leaves_the_arguments_of_the_calling_script_alone(monkeypatch):
    monkeypatch.setattr("sys.argv", ["script.py", "--mine"])
    with pytest.raises(SystemExit):
        main(["train", "algo.no_such_key=1"])
    assert sys.argv == ["script.py", "--mine"]
