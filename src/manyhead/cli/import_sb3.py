"""`manyhead import-sb3`."""

import shlex
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path

from manyhead.errors import StorageError


def main(arguments: list[str]) -> None:
    description = "Turn a model of Stable-Baselines3 into a run. No pickled code is run."
    parser = ArgumentParser("manyhead import-sb3", description=description)
    parser.add_argument("model", type=Path, help="the .zip of PPO, A2C, SAC, TD3, DDPG or DQN")
    parser.add_argument("overrides", nargs="*", help="such as env.kwargs.g=3")
    parser.add_argument("--env", required=True, metavar="ID", help="as for env.id")
    parser.add_argument("--normalizer", type=Path, metavar="FILE", help="from VecNormalize.save")
    parser.add_argument("--output", type=Path, required=True, metavar="RUN", help="a new folder")
    given = parser.parse_intermixed_args(arguments)

    from manyhead.config.catalog import TYPED
    from manyhead.config.compose import compose
    from manyhead.deploy.importers.sb3 import Translation
    from manyhead.deploy.importers.sb3_files import read_model, read_statistics
    from manyhead.run.training import Run
    from manyhead.storage.checkpoint import write_checkpoint
    from manyhead.storage.folder import RunFolder

    if (folder := RunFolder(given.output)).holds_a_run():
        raise StorageError(f"{folder.path} already holds a run. Choose another --output.")
    model = read_model(given.model)
    translation = Translation(model, given.normalizer and read_statistics(given.normalizer))
    plan = ["env.count=1", "eval.count=1", "compile=false", "trainer=cpu"]
    config = compose([*translation.overrides(), *plan, *given.overrides], env=given.env)
    with ExitStack() as stack:
        policy = Run(config, folder, config[TYPED], (), stack).algorithm.policy
        translation.fill(policy)
    checkpoint = {"config": config, "spec": policy.spec.to_plain(), "env_steps": 0}
    write_checkpoint(checkpoint | {"state_dict": policy.state_dict(prefix="policy.")}, folder.last)
    folder.write_config(config)
    if not given.normalizer and model.settings.get("_last_original_obs") is not None:
        print("Warning: it was trained with VecNormalize, and needs --normalizer to act as it did.")
    print(f"Wrote {folder.path}, a policy of algo={translation.algo}. Evaluate it with:")
    allow = ["--allow", given.env.partition(":")[0].split(".")[0]] * (":" in given.env)
    print(shlex.join(["manyhead", "eval", str(folder.path), *allow]))
