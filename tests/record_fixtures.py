"""Writes tests/fixtures/format_N for the present checkpoint format. See the README there."""

from contextlib import chdir, closing
from pathlib import Path

import torch
from support import TINY, in_process, run

from manyhead.cli.main import main
from manyhead.collect.local import tensors
from manyhead.deploy.policy import load_with_env
from manyhead.storage.checkpoint import FORMAT

FIXTURES = Path(__file__).parent / "fixtures"
FAMILIES = {
    "on_policy": "algo=dppo env=pendulum net=lstm measure=conditioned_cvar exploration=gsde",
    "q_learning": "algo=rainbow env=cartpole",
    "actor_critic": "algo=tqc env=pendulum",
    "actor_learner": f"algo=appo env=cartpole {in_process('appo')}",
    "evolution": "algo=es env=cartpole",
    "offline": "algo=dt env=cartpole",
    "bandit": "algo=bandit_lints",
    "slates": "algo=slate_q",
    "teams": "algo=qmix",
    "tree_search": "algo=alpha_zero",
    "league": "algo=alpha_star",
    "world_model": "algo=dreamer_v3 env=cartpole critic.atom_count=15",
    "meta": "algo=mbmpo env=pendulum algo.capacity=500",
}
SMALL = ("compile", "env.count", "eval.episodes", "eval.max_steps", "actor.hidden")
STUDY = ["train", "-m", "algo=a2c", "search=custom", "algo.gamma=interval(0.9,1)", "steps=50"]
STUDY += ["hydra.sweep.dir=study", *(f"{key}={TINY[key]}" for key in SMALL), "critic.hidden=[8]"]


def actions_on(policy, obs):
    count = len(next(iter(obs.values())))
    state = policy.initial(count)
    return policy.act(obs, torch.ones(count, dtype=torch.bool), state, "best")[0]


def record(home):
    home.mkdir()
    for family, overrides in FAMILIES.items():
        run(home / family, overrides, "log.every=100")
        trained, maker = load_with_env(home / family)
        with closing(maker.for_evaluation(4)) as env:
            env.reset(0)
            obs = tensors(env.obs, torch.device("cpu"))
        torch.save(
            {"obs": obs, "action": actions_on(trained.policy, obs)}, home / family / "probe.pt"
        )
    with chdir(home):
        main([*STUDY, "search.trials=2"])
    for path in [*home.rglob("*.png"), *home.rglob("*.lock"), *home.rglob("multirun.yaml")]:
        path.unlink()


if __name__ == "__main__":
    record(FIXTURES / f"format_{FORMAT}")
