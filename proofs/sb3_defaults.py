"""Stable-Baselines3's PPO with its default settings, on the tasks that our defaults must learn.

It runs in the peers' environment: `make results-sb3`. The scores go to sb3_defaults.json, and
`make results` shows them beside the rows of `ppo`.
"""

import json
import re
import sys
from functools import partial
from pathlib import Path

from proofs.untuned import UNTUNED, untuned

SCORES = Path(__file__).with_suffix(".json")
EPISODES = 100


def stored_scores() -> dict[str, float]:
    """By the overrides of our run with the same task and steps."""
    return json.loads(SCORES.read_text(encoding="utf-8"))


def score(env: str, steps: int) -> float:
    """The last policy's mean return in fresh episodes, played deterministically as ours are."""
    import gymnasium
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    torch.set_num_threads(1)
    make = partial(gymnasium.make, env)  # given an id, SB3 sets a render mode, which can be slow
    model = PPO("MlpPolicy", make(), seed=0, device="cpu").learn(steps)
    mean, _ = evaluate_policy(model, make_vec_env(make, EPISODES, seed=1), EPISODES)
    return round(float(mean), 1)


def main(pattern: str = "") -> None:
    for algos, env, _, steps in UNTUNED:
        ours = untuned("ppo", env, steps)
        if "ppo" in algos.split() and re.search(pattern, ours):
            found = {ours: score(env, steps)}
            SCORES.write_text(json.dumps(stored_scores() | found, indent=2) + "\n", "utf-8")
            print(found, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
