"""Distillation and symmetry."""

import pytest
import torch
from support import assert_resumes, build, iterate, robot, run

from manyhead import SettingError
from manyhead.cli.main import main
from manyhead.config.trust import locate_function

FAST = "env.count=8 algo.steps_per_env=20 algo.learning_rate=0.02 algo.epochs=8 eval.episodes=40"
HISTORY = "env.wrappers=[{_target_:manyhead.envs.hardware.ObservationHistory,length:2,keys:[place],actions:true}]"
MIRROR = "symmetry=mirror symmetry.mirror=toy_robots:mirror"


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    return folder, run(folder, "algo=ppo", robot("Windy"), FAST, "steps=9600 algo.gamma=0.7")


@pytest.mark.xdist_group("teacher")
def test_a_student_with_history_gets_most_of_the_teachers_return_without_its_inputs(
    tmp_path, teacher
):
    plan = (
        f"algo=distill teacher={teacher[0]} env.privileged=[wind] steps=6400 actor.hidden=[32] exploration.std=0.02",
        FAST,
    )
    student, blind = run(tmp_path / "a", *plan, HISTORY), run(tmp_path / "b", *plan)
    assert student["return_mean"] > 0.9 * teacher[1]["return_mean"] > blind["return_mean"]
    main(["export", str(tmp_path / "a"), "--output", str(tmp_path / "student.onnx")])


def test_a_teacher_and_a_student_with_memory_resume_exactly(tmp_path):
    run(tmp_path / "teacher", "algo=ppo net=gru", robot("Windy"))
    assert_resumes(
        tmp_path, f"algo=distill net=lstm teacher={tmp_path / 'teacher'} env.privileged=[wind]"
    )
    with pytest.raises(SettingError, match="The teacher reads 'wind'"):
        build(f"algo=distill teacher={tmp_path / 'teacher'} env.ignored=[wind]")


def test_augmentation_adds_the_mirror_image_of_each_step():
    batch = iterate(build("algo=ppo", robot("Windy"), MIRROR), 1).batch
    for rows in (batch.obs["place"], batch.next_obs["wind"], batch.action):
        assert torch.allclose(rows[:, :2], -rows[:, 2:]) and rows.any()
    sac = iterate(build("algo=sac net.normalize=false", robot("Windy"), MIRROR), 1)
    window = sac.replay.read(*sac.replay.draw(200))
    steps = sac.replayed(*window)
    signs = steps.view["wind"] / window[0]["wind"]
    assert signs.unique().tolist() == [-1, 1] and torch.allclose(
        steps.action, signs * window[2]["action"]
    )


def test_the_ratio_of_a_mirrored_step_divides_by_the_odds_of_the_real_one(monkeypatch):
    ppo, rollouts = build("algo=ppo exploration.std=0.1", robot("Windy"), MIRROR), []
    with torch.no_grad():
        ppo.policy.actor.output.bias += 0.5  # lopsided
    improve = ppo.improve
    monkeypatch.setattr(ppo, "improve", lambda each: rollouts.append(each) or improve(each))
    shape = iterate(ppo, 1).batch.reward.shape
    log_prob = rollouts[0].data["log_prob"].view(shape)
    assert torch.equal(log_prob[:, :2], log_prob[:, 2:]) and log_prob.min() > -10


@pytest.mark.parametrize("algo", ["ppo", "sac"])
def test_the_loss_makes_the_policy_symmetric(algo):
    def asymmetry(overrides):
        policy = iterate(
            build(f"algo={algo} steps=960 algo.learning_rate=0.01", robot("Windy"), overrides), 25
        ).policy
        obs = {name: torch.linspace(-0.5, 0.5, 9)[:, None] for name in ("place", "wind")}
        action = policy.act(obs, None, {}, "best")[0]
        return (action + action.flip(0)).abs().mean()

    assert asymmetry(f"{MIRROR} symmetry.augment=false symmetry.coeff=100") < asymmetry("") / 3


def test_the_mirror_of_go1_swaps_its_legs_and_needs_no_allowing():
    mirror = locate_function("manyhead.envs.go1:mirror", "symmetry.mirror")
    rows = torch.arange(123.0)[None]
    obs = {"state": rows[:, :48], "privileged_state": rows}
    seen, action = mirror(obs, rows[:, :12])
    assert action.tolist() == [[-3, 4, 5, 0, 1, 2, -9, 10, 11, -6, 7, 8]]
    assert seen["state"][0, 45:].tolist() == [45, -46, -47]  # the command
    assert seen["privileged_state"][0, 99:103].tolist() == [100, 99, 102, 101]  # the contacts
    torch.testing.assert_close(mirror(seen, action), (obs, rows[:, :12]))
    with pytest.raises(SettingError, match="a function of your own"):
        locate_function("manyhead.envs.go1:joined", "symmetry.mirror")


def test_a_function_that_is_no_mirror_is_refused():
    with pytest.raises(SettingError, match="must undo itself"):
        build("algo=ppo", robot("Windy"), MIRROR.replace(":mirror", ":lopsided"))
    with pytest.raises(SettingError, match="MANYHEAD_ALLOW=os"):
        build("algo=ppo symmetry=mirror symmetry.mirror=os:system")


def test_a_student_never_sees_what_was_hidden_from_its_teacher(tmp_path, caplog):
    seen = "env.randomize.mass=[1,2] env.show_draws=actor env.privileged=[wind]"
    run(tmp_path, "algo=ppo", robot("Windy"), seen, HISTORY)
    student = build(f"algo=distill teacher={tmp_path} env.privileged=[history]")
    assert [field.name for field in student.spec.actor_fields] == ["place"]
    with pytest.raises(SettingError, match="The teacher reads 'history'"):
        build(f"algo=distill teacher={tmp_path} env.wrappers=[]")
    assert "the student trains without" in caplog.text
