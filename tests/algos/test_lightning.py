"""Lightning's own callbacks, loggers and limits, in a run and under a plain Trainer."""

import csv
import json
from pathlib import Path

import pytest
import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import (
    EarlyStopping,
    LearningRateMonitor,
    ModelCheckpoint,
    Timer,
)
from lightning.pytorch.loggers import CSVLogger
from support import Killed, assert_same, assert_same_run, build, iterate, kill_at, rows_of, run, toy
from toy_parts import Counting

import manyhead
from manyhead.algos.on_policy.ppo import PPO
from manyhead.errors import SettingError
from manyhead.storage.checkpoint import read_checkpoint

PLAN = "steps=960 checkpoint.every=72 eval.every=96 log.every=48"  # an iteration has 24 steps
FLAT = f"algo=ppo {toy('Counter')}"  # every evaluation returns 5


def plain(folder, **options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False}
    return Trainer(accelerator="cpu", default_root_dir=folder, **quiet | options)


def loose(*overrides):
    """An algorithm as it is without a run, which would set the length of its epochs."""
    agent = build(*overrides)
    agent.epoch_steps = None
    return agent


def logged(logger):
    with Path(logger.experiment.metrics_file_path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_callback_gets_the_algorithm_the_iteration_and_every_column(tmp_path):
    seen = {}

    class Watching(Callback):
        def on_train_batch_end(self, trainer, module, *_):
            assert isinstance(module, PPO) and trainer.global_step == module.iterations
            seen[module.env_steps] = {k: float(v) for k, v in trainer.callback_metrics.items()}

    run(tmp_path, FLAT, PLAN, callbacks=[Counting(), Watching()])
    rows = rows_of(tmp_path)
    assert len(rows) == 20 and rows[-1]["eval/return_mean"] and float(rows[-1]["total"]) == 40
    for row in rows:
        shown = seen[int(row["env_steps"])]
        assert all(shown[name] == pytest.approx(float(cell)) for name, cell in row.items() if cell)


@pytest.mark.parametrize("algo", ["ppo", "sac"])
def test_stock_callbacks_and_loggers_resume_exactly(tmp_path, algo):
    def stock(name):
        keep = ModelCheckpoint(tmp_path / name / "kept", "{step}", "eval/return_mean", mode="max")
        keep.save_top_k = 2
        patience = EarlyStopping("eval/return_mean", mode="max", patience=5, min_delta=1e3)
        return [keep, patience, Counting(), CSVLogger(tmp_path / name, "log")]

    whole = run(tmp_path / "whole", f"algo={algo}", PLAN, callbacks=(first := stock("whole")))
    assert (whole["status"], whole["env_steps"]) == ("finished", 6 * 96)
    with pytest.raises(Killed):
        broken = tmp_path / "broken"
        run(broken, f"algo={algo}", PLAN, callbacks=stock("broken"), listeners=[kill_at(336)])
    resumed = manyhead.resume(broken, callbacks=(second := stock("broken")), quiet=True)
    assert (resumed["status"], resumed["returns"]) == ("finished", whole["returns"])
    assert_same_run(tmp_path / "whole", broken)
    assert list(first[0].best_k_models.values()) == list(second[0].best_k_models.values())
    kept = [sorted((tmp_path / name / "kept").iterdir()) for name in ("whole", "broken")]
    assert [path.name for path in kept[0]] == [path.name for path in kept[1]] and len(kept[0]) == 2
    for ours, theirs in zip(*kept, strict=True):
        assert_same(*(manyhead.load_policy(path).policy.state_dict() for path in (ours, theirs)))
    rows, tail = logged(first[-1]), logged(second[-1])
    assert [float(row["total"]) for row in rows] == [float(r["total"]) for r in rows_of(broken)]
    assert [row["total"] for row in tail] == [row["total"] for row in rows[-len(tail) :]]


def test_a_callback_from_the_config_is_stored_and_keeps_its_state(tmp_path):
    named = "+callbacks.mine._target_=toy_parts.Counting +callbacks.mine.step=10"
    with pytest.raises(Killed):
        run(tmp_path, FLAT, PLAN, named, listeners=[kill_at(336)])
    manyhead.resume(tmp_path, quiet=True)
    assert float(rows_of(tmp_path)[-1]["total"]) == 400


def test_a_run_that_a_callback_stops_is_evaluated_saved_and_finished(tmp_path):
    class Stop(Callback):
        def on_train_batch_end(self, trainer, *_):
            trainer.should_stop = trainer.global_step == 3

    assert run(tmp_path, FLAT, PLAN, callbacks=[Stop()])["returns"] == [5, 5]
    assert json.loads((tmp_path / "result.json").read_text())["status"] == "finished"
    assert read_checkpoint(tmp_path)["env_steps"] == 72
    assert run(tmp_path / "timed", FLAT, PLAN, callbacks=[Timer("00:00:00:00")])["env_steps"] <= 24


def test_a_checkpoint_every_few_iterations_can_be_loaded(tmp_path):
    every = ModelCheckpoint(tmp_path / "kept", "{step}", every_n_train_steps=3, save_top_k=-1)
    run(tmp_path, FLAT, callbacks=[every])
    steps = {
        path.name: read_checkpoint(path)["env_steps"] for path in (tmp_path / "kept").iterdir()
    }
    assert steps == {"step=3.ckpt": 72, "step=6.ckpt": 144}


@pytest.mark.parametrize("algo", ["ppo", "sac"])
def test_a_plain_trainer_stops_at_max_steps_logs_and_resumes_exactly(tmp_path, algo):
    def fit(steps, ckpt_path=None):
        agent, logger = loose(f"algo={algo} steps=960"), CSVLogger(tmp_path, "log")
        saver = ModelCheckpoint(tmp_path / "kept", "{step}", every_n_train_steps=3, save_top_k=-1)
        options = {"logger": logger, "log_every_n_steps": 2, "callbacks": [saver, Counting()]}
        trainer = plain(tmp_path, max_steps=steps, **options)
        trainer.fit(agent, ckpt_path=ckpt_path)
        assert trainer.global_step == agent.iterations == steps
        return agent, logged(logger)

    _, rows = fit(5)
    assert [(int(r["step"]), float(r["total"])) for r in rows] == [(2, 2), (4, 4), (5, 5)]
    resumed, rows = fit(10, tmp_path / "kept/step=3.ckpt")
    assert float(rows[-1]["total"]) == 10 and float(rows[-1]["env_steps"]) == 240
    assert_same(resumed.state_dict(), iterate(build(f"algo={algo} steps=960"), 10).state_dict())


def test_under_a_plain_trainer_epochs_divide_the_budget_and_early_stopping_works(tmp_path):
    agent = loose(FLAT, "steps=960")
    (trainer := plain(tmp_path, max_epochs=4)).fit(agent)
    assert (trainer.current_epoch, agent.env_steps) == (4, 960)
    agent, patience = loose(FLAT, "steps=960"), EarlyStopping("train/return_mean", mode="max")
    plain(tmp_path, callbacks=[patience]).fit(agent)
    assert agent.env_steps == 4 * 96


def test_what_cannot_work_is_refused_with_the_alternative(tmp_path):
    class Gradients(Callback):
        def on_after_backward(self, *_):
            pass

    class Unsavable(Callback):
        def state_dict(self):
            return {"lock": object()}

    for callback, advice in (
        (LearningRateMonitor(), "learn/learning_rate"),
        (Gradients(), "on_train_batch_end"),
        (Unsavable(), "Unsavable cannot be saved"),
        (print, "neither a Callback"),
    ):
        with pytest.raises(SettingError, match=advice):
            run(tmp_path / advice[:4], FLAT, callbacks=[callback])
    with pytest.raises(SettingError, match="algo=ddppo"):
        plain(tmp_path, strategy="ddp", devices=1).fit(build(FLAT))
    agent = build(FLAT)
    agent.__class__ = type("Own", (PPO,), {"configure_optimizers": lambda self: None})
    with pytest.raises(SettingError, match="optimizer=torch"):
        plain(tmp_path).fit(agent)


@pytest.mark.parametrize("algo", ["algo=ppo", "algo=sac", "algo=dqn env=cartpole net=gru"])
def test_forward_hooks_fire_on_every_layer_that_learns(algo):
    agent, fired = build(algo), set()
    layers = {name: m for name, m in agent.named_modules() if list(m.parameters(recurse=False))}
    layers = {name: m for name, m in layers.items() if type(m).__module__.startswith("torch.")}
    for name, layer in layers.items():
        layer.register_forward_hook(lambda *_, name=name: fired.add(name))
    agent.policy.actor.register_forward_hook(lambda *_: fired.add("actor"))
    iterate(agent, 3)
    assert fired == {*layers, "actor"} and torch.is_grad_enabled()
