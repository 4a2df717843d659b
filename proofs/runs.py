"""Training one proof's run through the ordinary command, unless it is already there."""

import json
import os
import re
from contextlib import redirect_stdout
from pathlib import Path

from manyhead.cli.main import main as manyhead
from proofs.catalog import PROOFS
from proofs.judge import judge

ROOT = Path(__file__).parents[1]


def folder_of(overrides: str, seed: int) -> Path:
    return ROOT / "outputs" / "proofs" / re.sub(r"\W+", "-", overrides) / str(seed)


def train_and_judge(overrides: str, seed: int) -> dict[str, dict[str, float]]:
    folder = folder_of(overrides, seed)
    verdicts = folder / "verdicts.json"
    if not verdicts.exists():
        fresh = [*overrides.split(), f"seed={seed}", f"hydra.run.dir={folder}"]
        with Path(os.devnull).open("w") as quiet, redirect_stdout(quiet):
            manyhead(
                ["train", *([f"resume={folder}"] if (folder / "config.yaml").exists() else fresh)]
            )
        result = json.loads((folder / "result.json").read_text())
        cost = {"steps": result["env_steps"], "seconds": result["seconds"]}
        judged = {p.name: judge(p, folder, seed) | cost for p in PROOFS if p.overrides == overrides}
        verdicts.write_text(json.dumps(judged))
    return json.loads(verdicts.read_text())
