"""Training one run through the ordinary command, unless it is already there."""

import json
import os
import re
from contextlib import redirect_stdout
from pathlib import Path

from filelock import FileLock

from manyhead.cli.main import main as manyhead
from proofs.datasets import EPISODES, record
from proofs.digests import config_digest, dataset_of, library_digest

ROOT = Path(__file__).parents[1]
RUNS = ROOT / "outputs" / "proofs"


def trained(overrides: str, seed: int) -> Path:
    """The run's folder. Its path has both digests, so a run of other code is never reused."""
    digests = f"{config_digest(overrides)}-{library_digest(overrides)}"
    folder = RUNS / re.sub(r"\W+", "-", overrides) / digests / str(seed)
    result, fresh = folder / "result.json", [*overrides.split(), f"seed={seed}"]
    with FileLock(folder.with_suffix(".lock")):  # several proofs may share a control
        if not (result.exists() and json.loads(result.read_text())["status"] == "finished"):
            given = [f"resume={folder}"] if result.exists() else [*fresh, f"hydra.run.dir={folder}"]
            with Path(os.devnull).open("w") as quiet, redirect_stdout(quiet):
                if (dataset := dataset_of(overrides)) in EPISODES:
                    record(dataset)
                manyhead(["train", *given])
    return folder
