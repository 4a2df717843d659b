"""Judging a run once, and keeping the verdict beside it."""

import json

import torch

from manyhead.config.trust import allowing
from proofs.digests import code_digest, digest
from proofs.judge import Judge
from proofs.rules import Outcome
from proofs.runs import ROOT, trained


@allowing(["proofs"])  # a control may name a class of proofs.ablations
def outcome_of(overrides: str, seed: int, judge: Judge, claim: str) -> Outcome:
    """`claim` is the digest of the proof. A change to it or to the judges' code judges afresh."""
    folder = trained(overrides, seed)
    kept = folder / f"verdict-{digest([claim, code_digest(ROOT / 'proofs')])}.json"
    if not kept.exists():
        result = json.loads((folder / "result.json").read_text())
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        cost = {"steps": result["env_steps"], "seconds": result["seconds"]}
        kept.write_text(json.dumps(judge(folder, seed)._asdict() | cost))
    return json.loads(kept.read_text())
