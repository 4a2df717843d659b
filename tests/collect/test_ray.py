"""Real Ray, on loopback: equal results, faults, clusters and launchers."""

import json
import os
import signal
import time
from contextlib import closing

import psutil
import pytest
from support import assert_same_run, build, command, iterate, run, start, toy

from manyhead.collect.distributed.ray_session import offline_ray, ray_session
from manyhead.errors import WorkerError
from manyhead.run.resuming import resume
from manyhead.storage.checkpoint import read_checkpoint
from manyhead.storage.folder import RunFolder

QUICK_CHECKS = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
pytestmark = pytest.mark.xdist_group("ray")  # one Ray at a time


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_ray_survives_a_kill_and_gives_the_inline_results_bit_for_bit(tmp_path):
    plan = "algo=impala env=cartpole collector.order=fixed steps=60000 checkpoint.every=5000 eval.every=0 eval.episodes=2"
    run(tmp_path / "inline", plan, "collector=inline", tiny=False)
    folder, family = RunFolder(tmp_path / "ray"), []
    for number, arguments in (
        (signal.SIGKILL, [*plan.split(), "hydra.run.dir=ray"]),
        (signal.SIGTERM, ["resume=ray"]),
    ):
        saved = folder.last.exists() and folder.last.stat().st_mtime_ns
        process = start("train", *arguments, cwd=tmp_path)
        while (folder.last.exists() and folder.last.stat().st_mtime_ns) == saved:
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.01)
        family += psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        process.wait(120)
    assert process.returncode == 143 and read_checkpoint(folder.path)["env_steps"] < 60000
    resume(folder.path)
    assert_same_run(tmp_path / "inline", folder.path)
    # Two of Ray's agents try for a minute to report a kill -9.
    assert len(family) > 6
    deadline = time.monotonic() + 120
    while any(map(is_alive, family)):
        assert time.monotonic() < deadline, list(filter(is_alive, family))
        time.sleep(0.1)


def test_one_process_can_start_ray_twice():
    for _ in range(2):  # as the jobs of a grid do
        with ray_session(None, 1):
            import ray

            assert ray.get(ray.put(7)) == 7
            assert ray.get(ray.remote(lambda: os.nice(0)).remote()) == os.nice(0)
        assert not ray.is_initialized()


@pytest.fixture(scope="module")
def cluster():
    with offline_ray():
        import ray
        from ray.cluster_utils import Cluster

        options = {"node_ip_address": "127.0.0.1", "object_store_memory": 100 * 2**20}
        cluster = Cluster(
            initialize_head=True,
            head_node_args=options
            | {"num_cpus": 3, "include_dashboard": False, "_system_config": QUICK_CHECKS},
        )
        cluster.options = options
        yield cluster
        ray.shutdown()
        cluster.shutdown()


def on(cluster, *overrides):
    return f"algo=impala collector.address='{cluster.address}'", *overrides


def until(algorithm, condition):
    """Train until `condition` holds of the list of workers heard from, and give that list."""
    heard, deadline = [], time.monotonic() + 180
    while not condition(heard):
        assert time.monotonic() < deadline
        heard.append(iterate(algorithm, 1).first_copy // 2)
    return heard


def until_both_work(algorithm):
    return until(algorithm, lambda heard: min(heard.count(0), heard.count(1)) > 1)


def test_workers_that_raise_die_or_hang_are_replaced_and_stall_nobody(cluster, tmp_path, caplog):
    with closing(
        build(*on(cluster, "collector.timeout=3", toy("Saboteur", orders=tmp_path)))
    ) as algorithm:
        for how, message in (("raise", "gearbox"), ("exit", "it died"), ("hang", "no answer")):
            until_both_work(algorithm)
            (tmp_path / how).touch()
            heard = until(algorithm, lambda _, message=message: message in caplog.text)
        assert len(heard) > 20 and len(set(heard[5:])) == 1  # the other went on during the hang
        assert "toys.py" in caplog.text and sum(algorithm.team.lives) == 3
        assert len(algorithm.team.jobs) <= 2


def test_repeated_failure_ends_the_run_with_a_checkpoint(cluster, tmp_path):
    with pytest.raises(WorkerError, match="2 times in a row"):
        run(
            tmp_path,
            *on(
                cluster,
                "collector.workers=1 collector.max_failures=1",
                toy("Breaking", how="raise", at=1),
            ),
        )
    assert read_checkpoint(tmp_path)["env_steps"] == 0
    assert json.loads((tmp_path / "result.json").read_text())["status"] == "failed"


@pytest.mark.slow
def test_training_on_two_nodes_survives_the_loss_of_one(cluster, caplog):
    node = cluster.add_node(num_cpus=3, **cluster.options)
    with closing(build(*on(cluster, "env=cartpole"))) as algorithm:
        until_both_work(algorithm)
        cluster.remove_node(node, allow_graceful=False)
        until(algorithm, lambda _: "it died" in caplog.text)
        until_both_work(algorithm)
        assert sorted(map(bool, algorithm.team.lives)) == [False, True]


@pytest.mark.parametrize(
    "launcher",
    [
        "ray",
        "submitit_local hydra.launcher.timeout_min=5",
    ],
)
@pytest.mark.slow
def test_a_search_runs_through_other_launchers(tmp_path, launcher):
    plan = "-m algo=a2c search=custom search.trials=1 algo.gamma=0.9,0.99 steps=256 hydra.sweep.dir=sweep"
    code, output = command(
        "train", *plan.split(), *f"hydra/launcher={launcher}".split(), cwd=tmp_path
    )
    assert code == 0 and "1 complete" in output, output
