"""Records the datasets that the proofs learn from, unless they are already there.

Each policy in proofs/policies/ is the best.ckpt of one of these runs:

    hopper_poor     algo=ppo env=gym env.id=Hopper-v5 steps=50000 seed=0
    hopper_medium   algo=ppo env=gym env.id=Hopper-v5 steps=300000 seed=1
    hopper_good     algo=ppo env=gym env.id=Hopper-v5 steps=500000 seed=0
    mountaincar     algo=sac env=mountaincar_continuous exploration=gsde seed=0
"""

from pathlib import Path

from filelock import FileLock
from minari.storage import get_dataset_path

from manyhead.cli.main import main as manyhead

POLICIES = Path(__file__).parent / "policies"
MEDIUM, MIXED = "manyhead/hopper-medium-v0", "manyhead/hopper-mixed-v0"
SHOWN = "manyhead/mountaincar-v0"
# The number of episodes that each policy plays, with its exploration noise.
EPISODES = {
    MEDIUM: {"hopper_medium": 350},
    MIXED: {"hopper_poor": 300, "hopper_medium": 150, "hopper_good": 40},
    SHOWN: {"mountaincar": 20},
}


def policies_of(dataset: str) -> list[Path]:
    return [POLICIES / f"{name}.ckpt" for name in EPISODES[dataset]]


def record(dataset: str) -> None:
    with FileLock(get_dataset_path() / "manyhead.lock"):  # several runs may ask at once
        if not get_dataset_path(dataset).exists():
            runs, counts = map(str, policies_of(dataset)), map(str, EPISODES[dataset].values())
            manyhead(
                ["collect", *runs, "--episodes", *counts, "--stochastic", "--dataset", dataset]
            )


if __name__ == "__main__":
    for each in EPISODES:
        record(each)
