"""Judging a run once, and keeping the verdicts beside it."""

import json

import torch

from proofs.catalog import PROOFS, Proof
from proofs.runs import trained


def name_of(proof: Proof) -> str:
    return f"`{proof.overrides}` | {proof.judge}"


def verdicts_on(overrides: str, seed: int) -> dict[str, dict[str, float]]:
    """Of each proof that uses this run."""
    folder = trained(overrides, seed)
    result, kept = json.loads((folder / "result.json").read_text()), folder / "verdicts.json"
    cost = {"steps": result["env_steps"], "seconds": result["seconds"]}
    verdicts = json.loads(kept.read_text()) if kept.exists() else {}
    torch.set_num_threads(1)
    for proof in PROOFS:
        if proof.overrides == overrides and name_of(proof) not in verdicts:
            torch.manual_seed(seed)
            verdicts[name_of(proof)] = proof.judge(folder, seed)._asdict() | cost
            kept.write_text(json.dumps(verdicts))
    return verdicts
