"""Runs the proofs whose overrides match a pattern, and rewrites their rows of docs/results.md.

Runs are kept in outputs/proofs/, and a killed one is resumed. A run is reused only while its config
and the library's code are unchanged.
"""

import multiprocessing
import os
import re
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor

from filelock import FileLock

from proofs.catalog import PROOFS, TABLES
from proofs.headlines import repeat_in_readme
from proofs.page import complaints, read_rows, record, row_of
from proofs.proof import Proof
from proofs.rules import Outcome
from proofs.runs import RUNS
from proofs.verdicts import outcome_of


def check(proofs: Sequence[Proof]) -> bool:
    found = list(complaints(proofs))
    print(*found, f"{len(found)} of {len(proofs)} rows are stale or missing.", sep="\n")
    return not found


def prove(proofs: Sequence[Proof], jobs: int) -> bool:
    # A fresh process for each run, forked from one that has done the slow imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["manyhead.run.training", "proofs.catalog"])
    all_met = True
    with ProcessPoolExecutor(jobs, context, max_tasks_per_child=1) as pool:

        def submitted(proof: Proof, overrides: str | None) -> list[Future[Outcome]]:
            if overrides is None:
                return []
            rest = proof.judge, proof.digest()
            return [pool.submit(outcome_of, overrides, seed, *rest) for seed in proof.seeds()]

        pending = [[submitted(p, p.overrides), submitted(p, p.control_overrides)] for p in proofs]
        for proof, groups in zip(proofs, pending, strict=True):
            outcomes, controls = ([run.result() for run in runs] for runs in groups)
            row = row_of(proof, outcomes, controls)
            with FileLock(RUNS / "page.lock"):
                record(TABLES, proof, row)
                repeat_in_readme(read_rows())
            print(row, end="", flush=True)
            all_met &= proof.is_met(outcomes, controls)
    return all_met


def main() -> None:
    parser = ArgumentParser("python -m proofs", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--check", action="store_true", help="list stale rows; train nothing")
    arguments = parser.parse_args()
    proofs = [proof for proof in PROOFS if re.search(arguments.pattern, proof.overrides)]
    if not proofs:
        parser.error(f"No proof's overrides match '{arguments.pattern}'.")
    sys.exit(not (check(proofs) if arguments.check else prove(proofs, arguments.jobs)))


if __name__ == "__main__":
    main()
