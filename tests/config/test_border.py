"""Importing Border's configs."""

import shlex

import pytest
import yaml
from support import command, config_of

from manyhead.cli.main import main
from manyhead.config.catalog import flattened
from manyhead.config.importers.border import read_sources, translate

IQN = """---
model_config:
  feature_dim: 3136
  embed_dim: 64
  f_config: {n_stack: 4, out_dim: 3136, skip_linear: true}
  m_config: {in_dim: 3136, units: [512], out_dim: 0}
  opt_config: {Adam: {lr: 1e-5}}
soft_update_interval: 10000
n_updates_per_opt: 1
min_transitions_warmup: 2500
batch_size: 32
discount_factor: 0.99
tau: 1.0
train: false
explorer: {EpsilonGreedy: {n_opts: 0, eps_start: 1.0, eps_final: 0.02, final_step: 1000000}}
sample_percents_pred: Uniform64
sample_percents_tgt: Uniform64
sample_percents_act: Uniform32
device: ~
phantom: ~
"""
SAC = """---
actor_config: {pi_config: {in_dim: 3, units: [16], out_dim: 1}, opt_config: {Adam: {lr: 0.0003}}}
critic_config: {q_config: {in_dim: 4, units: [24], out_dim: 1}, opt_config: {Adam: {lr: 0.001}}}
tau: 0.02
ent_coef_mode: {Auto: [-8.0, 3e-4]}
n_updates_per_opt: 2
min_transitions_warmup: 20
batch_size: 8
critic_loss: SmoothL1
replay_burffer_capacity: 100
n_critics: 3
device: {Cuda: 0}
"""
DQN = """---
model_config: {q_config: {in_dim: 4, units: [16], out_dim: 2}, opt_config: {Adam: {lr: 0.001}}}
soft_update_interval: 5
n_updates_per_opt: 2
batch_size: 8
explorer: {Softmax: {}}
double_dqn: true
"""
PRIORITIZED = """---
capacity: 1048576
seed: 42
per_config: {alpha: 0.6000000238418579, beta_0: 0.4000000059604645, beta_final: 1.0,
             n_opts_final: 200000000, normalize: All}
"""
TRAINER = """---
max_opts: {opts}
eval_episodes: 1
model_dir: ./model
opt_interval: {interval}
eval_interval: 500000
record_interval: 500000
save_interval: {save}
"""


def imported(tmp_path, capsys, **files):
    folder = tmp_path / "from border"
    folder.mkdir()
    for name, text in files.items():
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    source = folder if len(files) > 1 else next(folder.iterdir())
    main(["import-border", str(source), "--output", str(folder / "ours.yaml")])
    values = yaml.safe_load((folder / "ours.yaml").read_text())
    del values["defaults"]
    return flattened(values), capsys.readouterr().out


def test_the_atari_preset_has_borders_values(tmp_path, capsys):
    trainer = TRAINER.format(opts=50_000_000, interval=1, save=10_000_000)
    values, output = imported(
        tmp_path, capsys, agent=IQN, replay_buffer=PRIORITIZED, trainer=trainer
    )
    preset = flattened(config_of("algo=iqn env=seaquest buffer=prioritized", tiny=False)[0])
    differing = {key for key, value in values.items() if preset[key] != value}
    assert differing == {"steps", "net.normalize"} and values["steps"] == 50_002_500
    assert "Ignored trainer.yaml: eval_episodes" in output and "agent.yaml: phantom" in output


def test_optimiser_steps_become_environment_steps(tmp_path, capsys):
    trainer = TRAINER.format(opts=10, interval=4, save=2**64 - 1)
    values, output = imported(
        tmp_path, capsys, agent=SAC, replay_buffer=PRIORITIZED, trainer=trainer
    )
    expected = {"steps": 60, "algo.steps_per_env": 4, "algo.updates": 2, "eval.every": 2_000_000}
    expected |= {"checkpoint.every": 0, "buffer.anneal_steps": 400_000_000, "algo.critic_count": 3}
    expected |= {"algo.target_entropy": -8, "algo.entropy_learning_rate": 3e-4}
    assert expected.items() <= values.items()
    assert "Ignored agent.yaml: replay_burffer_capacity" in output


@pytest.mark.parametrize(
    ("agent", "more"),
    [(SAC, ""), (DQN, ""), (IQN, "env=pong buffer.capacity=99")],
    ids=["sac", "dqn", "iqn"],
)
def test_the_printed_command_trains(tmp_path, capsys, agent, more):
    _, output = imported(tmp_path, capsys, agent=agent)
    short = f"steps=30 algo.warmup=28 eval.episodes=1 eval.max_steps=5 eval.every=0 {more}".split()
    code, output = command(*shlex.split(output.splitlines()[-1])[1:], *short, cwd=tmp_path)
    assert code == 0 and "Finished: 30 steps" in output, output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (IQN + "opt_interval_counter: {count: 0}", "older schema"),
        (IQN.replace("Uniform32", "Uniform33"), "sample_percents_act is Uniform33"),
        (IQN.replace("1e-5", "fast"), "lr must be a number"),
        ("a: [", "agent.yaml, line 2"),
        ("", "holds no settings"),
        ("a: 1", "none of Border's"),
    ],
    ids=["older", "taus", "rate", "broken", "empty", "foreign"],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, capsys, text, message):
    with pytest.raises(SystemExit, match=message):
        imported(tmp_path, capsys, agent=text)
    assert not list(tmp_path.rglob("ours.yaml"))


def test_an_asynchronous_trainer_and_an_empty_agent_import(tmp_path):
    (tmp_path / "agent.yaml").write_text("{}")
    (tmp_path / "trainer.yaml").write_text("max_train_steps: 5000\nsync_interval: 100\n")
    sources = read_sources(tmp_path)
    assert translate(sources)["steps"] == 5000
    assert sources["trainer"].ignored() == ["trainer.yaml: sync_interval"]
