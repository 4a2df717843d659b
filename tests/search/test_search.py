"""Studies: spaces, pruning, failures, resuming and the winner."""

import json
import os
import shlex
import signal
import time

import optuna
import pytest
from optuna.trial import TrialState
from support import build, command, config_of, split, start, toy

from manyhead.cli.main import main
from manyhead.config.catalog import option, options
from manyhead.config.compose import compose
from manyhead.search.space import Space

QUICK = "algo=ppo env=cartpole tuned=none search=custom steps=1024 env.count=4 algo.steps_per_env=32 algo.epochs=2 eval.episodes=4 eval.every=256"
RATES = "algo.learning_rate=tag(log,interval(1e-6,1e-2))"


def sweep(folder, *overrides):
    main(["train", "-m", *split(overrides), f"hydra.sweep.dir={folder}"])
    return trials_of(folder)


def trials_of(folder):
    return optuna.load_study(study_name="manyhead", storage=f"sqlite:///{folder}/study.db").trials


def draws(fixed, count, actions="box"):
    space = Space(compose(fixed)["search"]["space"], fixed)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    return [[*space.fixed, *space.draw(study.ask(), compose, actions)] for _ in range(count)]


@pytest.mark.parametrize("name", sorted(set(options("search")) - {"custom"}))
def test_every_space_draws_runs_that_build_and_fit_the_budget(name):
    env, actions = (
        ("cartpole", "discrete") if name in ("ppo", "dqn", "iqn") else ("pendulum", "box")
    )
    for overrides in draws(
        [f"algo={name}", f"env={env}", f"search={name}", "steps=5000"], 5, actions
    ):
        algorithm = build(
            *(item for item in overrides if not item.startswith("search=")), tiny=False
        )
        assert algorithm.steps_per_env * algorithm.task.env.count <= 500
        assert algorithm.workload().rows >= 32


def test_a_level_is_drawn_only_for_a_measure_that_has_one_and_fixed_keys_stay():
    seen = set()
    for overrides in draws(["algo=dppo", "search=dppo", "algo.gamma=0.5", "net=gru"], 8):
        config = config_of(*overrides, tiny=False)[0]
        assert (config["algo"]["gamma"], config["net"]["name"]) == (0.5, "gru")
        assert config["measure"].keys() == option("measure", config["measure"]["name"]).keys()
        seen.add(config["measure"]["name"])
    assert seen == {"mean", "var"}


def test_target_kl_is_drawn_only_for_a_schedule_that_reads_it():
    drawn = {
        ("algo.schedule=adaptive" in overrides, any("target_kl" in item for item in overrides))
        for overrides in draws(["algo=ppo", "search=ppo"], 6)
    }
    assert drawn == {(True, True), (False, False)}


def test_a_search_prunes_and_its_winner_replays(tmp_path, capsys):
    plan = "search.trials=8 search.prune_after_trials=2 search.prune_after_evaluations=0 search.objective=iqm hydra.sweeper.sampler.seed=1"
    trials = sweep(tmp_path / "a_sweep", QUICK, RATES.replace("1e-6", "1e-4"), plan)
    pruned = [trial for trial in trials if trial.state == TrialState.PRUNED]
    assert len(trials) == 8 and pruned
    result = json.loads(
        (tmp_path / f"a_sweep/trial_{pruned[0].number}/seed_0/result.json").read_text()
    )
    assert result["status"] == "pruned" and result["env_steps"] < 1024
    assert all(
        (tmp_path / "a_sweep" / name).stat().st_size > 5000
        for name in ("history.png", "importance.png")
    )
    replay = shlex.split(capsys.readouterr().out.splitlines()[-1])
    main([*replay[1:], f"hydra.run.dir={tmp_path}/replay"])
    returns = sorted(json.loads((tmp_path / "replay/result.json").read_text())["returns"])
    best = max(trial.value for trial in trials if trial.state == TrialState.COMPLETE)
    assert sum(returns[1:3]) / 2 == best


def test_failed_trials_are_recorded_with_their_reason_and_the_study_goes_on(tmp_path):
    fates = (
        "env.kwargs.how=fine,obs,raise hydra/sweeper/sampler=random hydra.sweeper.sampler.seed=3"
    )
    trials = sweep(
        tmp_path,
        QUICK.replace("env=cartpole", toy("Breaking")),
        fates,
        "search.trials=7 search.seeds=2 search.prune=false",
    )
    reasons = {"fine": None, "obs": "is nan", "raise": "gearbox"}
    assert {trial.params["++env.kwargs.how"] for trial in trials} == reasons.keys()
    for trial in trials:
        if reason := reasons[trial.params["++env.kwargs.how"]]:
            assert trial.state == TrialState.FAIL and reason in trial.user_attrs["reason"]
        else:
            assert trial.state == TrialState.COMPLETE and trial.user_attrs["scores"] == [5, 5]


@pytest.mark.slow
def test_a_killed_parallel_sweep_finishes_without_repeating_or_overwriting(tmp_path):
    plan = "search.trials=6 search.prune=false hydra.sweeper.sampler.seed=0 hydra/launcher=joblib"
    arguments = ["train", "-m", *split([QUICK, RATES, plan]), "hydra.sweep.dir=my sweep"]
    folder = tmp_path / "my sweep"
    process = start(*arguments, cwd=tmp_path)
    while not (folder / "trial_2/seed_0/checkpoints/last.ckpt").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    before, first = trials_of(folder), folder / "trial_0/seed_0/result.json"
    stamp = first.stat().st_mtime_ns
    assert TrialState.RUNNING in {trial.state for trial in before}
    code, output = command(*arguments, cwd=tmp_path)
    after = trials_of(folder)
    assert code == 0 and [trial.state for trial in after] == [TrialState.COMPLETE] * 6, output
    assert [trial.params for trial in after[:3]] == [trial.params for trial in before[:3]]
    assert len({trial.params["algo.learning_rate"] for trial in after}) == 6
    assert first.stat().st_mtime_ns == stamp


def test_a_study_refuses_other_settings_but_takes_more_trials(tmp_path):
    sweep(tmp_path, QUICK, RATES, "search.trials=1")
    with pytest.raises(SystemExit, match="other settings.*algo.gamma=0.5"):
        sweep(tmp_path, QUICK, RATES, "algo.gamma=0.5")
    assert len(sweep(tmp_path, QUICK, RATES, "search.trials=2")) == 2


def test_a_study_can_live_at_a_storage_url_and_optuna_dashboard_reads_it(tmp_path):
    from wsgiref.util import setup_testing_defaults

    from optuna_dashboard import wsgi

    url = f"sqlite:///{tmp_path}/elsewhere.db"
    main(
        [
            "train",
            "-m",
            *split([QUICK, RATES]),
            "search.trials=2",
            f"search.storage={url}",
            f"hydra.sweep.dir={tmp_path}/s",
        ]
    )
    request = {"PATH_INFO": "/api/studies/1"}
    setup_testing_defaults(request)
    reply = b"".join(wsgi(optuna.storages.get_storage(url))(request, lambda *_: None))
    assert [trial["state"] for trial in json.loads(reply)["trials"]] == ["Complete"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("search=dppo", "needs -m"),
        ("-m search=dppo algo.gamma=9", "algo.gamma=9"),
        ("-m search=dppo search.seeds=0", "search.seeds=0"),
        ("-m search=custom", "Nothing is left"),
    ],
)
def test_a_mistake_is_refused_before_any_trial(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=message):
        main(["train", *arguments.split()])
    assert not list(tmp_path.rglob("study.db"))
