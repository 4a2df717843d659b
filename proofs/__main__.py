"""Runs the proofs whose overrides match a pattern, and rewrites their rows of docs/results.md.

Runs are kept in outputs/proofs/, and a killed one is resumed. Delete a folder to run it afresh.
"""

import multiprocessing
import os
import re
import statistics
import sys
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor

from proofs.catalog import PROOFS, SEEDS, Proof
from proofs.runs import ROOT, train_and_judge

PAGE = ROOT / "docs" / "results.md"
HEADER = (
    "| Run | Steps | Seconds | Statistic | Each seed | Bar | Met | Random |\n"
    "|---|--:|--:|---|---|--:|---|--:|\n"
)


def row_of(proof: Proof, verdicts: list[dict[str, float]]) -> tuple[str, bool]:
    def median(key: str) -> float:
        return statistics.median(verdict[key] for verdict in verdicts)

    def number(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    scores = [verdict["score"] for verdict in verdicts]
    met = max(scores) < proof.bar if proof.is_control else min(scores) >= proof.bar
    cells = [
        proof.name,
        f"{median('steps'):,.0f}",
        f"{median('seconds'):.0f}",
        proof.statistic,
        ", ".join(map(number, scores)),
        "under " * proof.is_control + number(proof.bar),
        "yes" if met else "**no**",
        number(median("random")),
    ]
    return f"| {' | '.join(cells)} |\n", met


def record(proof: Proof, row: str) -> None:
    introduction, _, table = PAGE.read_text(encoding="utf-8").partition(HEADER)
    rows = {line.split(" | ")[0][2:]: line for line in table.splitlines(keepends=True)}
    rows[proof.name] = row
    ordered = [rows[each.name] for each in PROOFS if each.name in rows]
    PAGE.write_text(introduction + HEADER + "".join(ordered), encoding="utf-8")


def main() -> None:
    parser = ArgumentParser("python -m proofs", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    proofs = [proof for proof in PROOFS if re.search(arguments.pattern, proof.overrides)]
    # A fresh process for each run, forked from one that has done the slow imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["manyhead.run.training", "proofs.runs"])
    all_met = bool(proofs)
    with ProcessPoolExecutor(arguments.jobs, context, max_tasks_per_child=1) as pool:
        runs = {
            overrides: [pool.submit(train_and_judge, overrides, seed) for seed in SEEDS]
            for overrides in dict.fromkeys(proof.overrides for proof in proofs)
        }
        for proof in proofs:
            row, met = row_of(proof, [run.result()[proof.name] for run in runs[proof.overrides]])
            record(proof, row)
            print(row, end="", flush=True)
            all_met &= met
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
