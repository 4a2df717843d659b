"""Compiled updates, and placement on other devices."""

from contextlib import closing

import pytest
import torch
from support import (
    Killed,
    assert_same_run,
    build,
    build_from,
    config_of,
    env_for,
    in_process,
    iterate,
    kill_at,
    robot,
    run,
    toy,
)
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from manyhead import load_policy
from manyhead.batch import map_values
from manyhead.config.catalog import fits, options
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph, compiler_available
from manyhead.graphs.lowering import _undone
from manyhead.graphs.reads import recorded_reads
from manyhead.run.resuming import resume

needs_compiler = pytest.mark.skipif(not compiler_available(), reason="no C++ compiler")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@needs_compiler
@pytest.mark.parametrize(
    "overrides",
    ["algo=dppo measure=cvar algo.schedule=adaptive", "algo=sac", "algo=dqn env=cartpole"],
)
def test_compiled_and_eager_updates_agree(overrides):
    eager, compiled = (iterate(build(overrides, f"compile={flag}"), 4) for flag in (False, True))
    unused = getattr(compiled, "part", None)  # PPO calls it only for large minibatches
    assert all(graph._kernel is not None for graph in compiled.graphs if graph is not unused)
    fresh = dict(build(overrides).named_parameters())
    for name, weight in eager.named_parameters():
        assert not torch.equal(weight, fresh[name]), name
        torch.testing.assert_close(compiled.get_parameter(name), weight, atol=2e-5, rtol=1e-3)


@needs_compiler
@pytest.mark.slow
@pytest.mark.parametrize(
    "overrides",
    [
        *(f"algo={algo} {env_for(algo)} {in_process(algo)}" for algo in options("algo")),
        "algo=ppo env.count=256 algo.steps_per_env=16 algo.batch_count=1 algo.epochs=1",  # in parts
        f"algo=sac {toy('Toll')} bonus=rnd constraint=lagrangian constraint.limit=1 measure=episode_cvar",
        f"algo=dqn {toy('Toll')} bonus=shaping bonus.weights.cost=-3",
        f"algo=sac {robot('Windy')} symmetry=mirror symmetry.mirror=toy_robots:mirror symmetry.coeff=1",
    ],
    ids=lambda overrides: overrides.partition("=")[2][:60],
)
def test_every_algorithm_learns_the_same_when_compiled(overrides, caplog):
    def trained(flag):
        # DDPPO's ranks must have left before those of another run can join.
        with closing(build(overrides, f"precision=float32 compile={flag}")) as algorithm:
            return iterate(algorithm, 4).state_dict()

    ours, theirs = trained(False), trained(True)
    assert "runs uncompiled" not in caplog.text
    # A bias that all logits of a softmax share has no effect, so Adam follows rounding errors.
    arbitrary = "heads.0.output.bias" if "algo=slate_q" in overrides else ()
    for name, value in ours.items():
        if torch.is_tensor(value) and not name.endswith(arbitrary):
            torch.testing.assert_close(theirs[name], value, atol=2e-4, rtol=2e-3, msg=name)


@needs_compiler
@pytest.mark.parametrize("name, value", [("entropy_coeff", 0.5), ("batch_count", 3)])
def test_a_changed_value_or_shape_takes_effect_in_a_compiled_run(name, value, caplog):
    overrides = "algo=dppo measure=cvar algo.schedule=adaptive"  # compiled by the test above
    eager, compiled = (iterate(build(overrides, f"compile={flag}"), 2) for flag in (False, True))
    for algorithm in (eager, compiled):
        setattr(algorithm, name, value)
        iterate(algorithm, 2)
    for name, weight in eager.named_parameters():
        torch.testing.assert_close(compiled.get_parameter(name), weight, atol=2e-5, rtol=1e-3)
    assert caplog.text.count("now runs uncompiled") == 1


@needs_compiler
def test_bfloat16_rounds_large_products_in_updates_and_never_in_acting():
    algorithm = build("algo=sac compile=true precision=bfloat16")
    assert {graph.use_bfloat16 for graph in algorithm.collector.graphs} == {False}
    assert any(graph.use_bfloat16 for graph in algorithm.graphs)
    product = algorithm.graph(lambda x: (x @ x, x[:8] @ x))
    algorithm.compile_graphs("bfloat16")
    x = torch.randn(128, 128)
    large, small = product(x)
    assert torch.equal(large, large.bfloat16().float())
    torch.testing.assert_close(large, x @ x, atol=0.2, rtol=0.01)
    torch.testing.assert_close(small, x[:8] @ x, atol=1e-4, rtol=1e-4)


@needs_compiler
def test_large_products_through_onednn_give_the_same_gradients(monkeypatch):
    monkeypatch.setattr("manyhead.graphs.rewrites.prefers_onednn", lambda: True)
    layer, x = torch.nn.Linear(128, 96), torch.randn(256, 128)

    def slopes(x):
        x = x.detach().requires_grad_()
        return torch.autograd.grad(layer(x).square().mean(), [x, *layer.parameters()])

    graph = Graph(slopes, layer)
    graph.compiled = True
    graph(x)
    with torch.profiler.profile() as profile:
        compiled = graph(x)
    assert not graph.fell_back and any("linear_pointwise" in e.name for e in profile.events())
    torch.testing.assert_close(compiled, list(slopes(x)))


@needs_compiler
def test_a_graph_reads_tensors_that_are_neither_parameters_nor_buffers():
    layer, x, outer = torch.nn.Linear(3, 3), torch.randn(5, 3), torch.tensor([2, 0, 1])
    layer.weights = torch.randn(3)

    def function(x):
        inner = torch.tensor([1.0, -1.0, 2.0])
        inner += 1
        return (layer(x[:, outer] * inner) * layer.weights + layer.weights,)

    graph = Graph(function, layer)
    graph.compiled = True
    for _ in range(2):
        torch.testing.assert_close(graph(x), list(function(x)))
        layer.weights.mul_(2)
    assert not graph.fell_back


@needs_compiler
def test_a_compiled_run_resumes_bit_for_bit(tmp_path):
    overrides = "algo=sac compile=true checkpoint.every=72"
    run(tmp_path / "whole", overrides)
    with pytest.raises(Killed):
        run(tmp_path / "broken", overrides, listeners=[kill_at(120)])
    resume(tmp_path / "broken")
    assert_same_run(tmp_path / "whole", tmp_path / "broken")


def test_a_failed_compilation_warns_once_and_changes_nothing(monkeypatch, caplog):
    def fail(function, state, examples, _):
        with _undone(state):
            function(examples)
            raise RuntimeError("no C++20")

    monkeypatch.setattr("manyhead.graphs.graph.compile_cpu", fail)
    monkeypatch.setattr("manyhead.run.placement.compiler_available", lambda: True)
    eager, failed = (iterate(build("algo=td3", f"compile={flag}"), 3) for flag in (False, True))
    assert all(map(torch.equal, eager.parameters(), failed.parameters()))
    assert caplog.text.count("runs uncompiled") == 1 and "no C++20" in caplog.text


def test_reads_are_recorded_through_a_slice_of_a_container():
    layers = torch.nn.Sequential(torch.nn.Tanh(), torch.nn.LeakyReLU(0.5))
    with recorded_reads(layers.modules()) as reads:
        layers[1:](torch.ones(1))
    assert "negative_slope" in [read.name for read in reads]


def test_auto_is_decided_again_on_another_kind_of_device():
    config, typed = config_of("algo=ppo net=lstm")
    assert not build_from(config | {"compile": True, "compiled_for": "cuda"}, typed).update.compiled


class NoHostTensors(TorchDispatchMode):
    """A CUDA graph cannot capture a copy from the host."""

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        result = operator(*arguments, **options or {})
        tensors = filter(torch.is_tensor, tree_leaves((arguments, result)))
        assert not any(tensor.is_cpu and tensor.ndim for tensor in tensors), operator
        return result


@pytest.mark.parametrize(
    "overrides",
    [
        *(f"algo={algo} env=cartpole" for algo in ("dreamer_v3", "dt")),
        *(
            f"algo={algo} {env_for(algo)}"
            for algo in options("algo")
            if "local" in fits()["algo"][algo]["collector"] and algo not in ("maml", "mbmpo")
        ),
        "algo=dppo exploration=gsde critic=implicit measure=conditioned_wang algo.schedule=adaptive",
    ],
)
def test_graphs_stay_on_their_device_and_never_wait_for_it(overrides, monkeypatch):
    """Meta tensors hold no values, so reading one fails, as does mixing one with the CPU's."""
    algorithm, calls, call = build(overrides), {}, Graph.__call__
    monkeypatch.setattr(
        Graph, "__call__", lambda g, *args: (calls.update({g: args}), call(g, *args))[1]
    )
    iterate(algorithm, 3)
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    algorithm.to("meta")
    algorithm.collector.actuator.to("meta")

    def on_meta(value):
        return map_values(on_meta, value) if isinstance(value, dict) else value.to("meta")

    for graph, arguments in calls.items():
        arguments = list(map(on_meta, arguments))
        with NoHostTensors():
            first = graph.function(*arguments)[0]
        assert all(t.is_meta for t in (first.values() if isinstance(first, dict) else [first]))


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_missing_gpu_is_refused():
    with pytest.raises(SettingError, match="no CUDA device"):
        build("trainer.accelerator=gpu")


@needs_gpu
@pytest.mark.parametrize(
    "overrides", ["algo=dppo", "algo=sac buffer.device=cuda", "algo=iqn env=cartpole"]
)
def test_cuda_graphs_agree_with_eager_resume_and_deploy(tmp_path, overrides):
    overrides += " trainer=gpu checkpoint.every=72"
    eager = run(tmp_path / "eager", overrides)
    whole = run(tmp_path / "whole", overrides, "compile=true")
    assert whole["return_mean"] == pytest.approx(eager["return_mean"], rel=0.1)
    with pytest.raises(Killed):
        run(tmp_path / "broken", overrides, "compile=true", listeners=[kill_at(120)])
    resume(tmp_path / "broken")
    assert_same_run(tmp_path / "whole", tmp_path / "broken")
    assert load_policy(tmp_path / "whole").policy.risk.is_cpu


@pytest.mark.slow  # `make results` installs envpool, which takes 750 MB
def test_envpool_gives_the_same_run_with_any_number_of_threads(tmp_path):
    pool = "algo=ppo env=cartpole env.backend=envpool"
    results = [run(tmp_path / name, pool, f"env.workers={name}") for name in "12"]
    assert results[0]["returns"] == results[1]["returns"] and min(results[0]["returns"]) >= 8
