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

from filelock import FileLock

from proofs.catalog import PROOFS, SEEDS, Proof
from proofs.published import PUBLISHED
from proofs.runs import ROOT
from proofs.verdicts import name_of, verdicts_on

PAGE = ROOT / "docs" / "results.md"
HEADER = (
    "| Run | Score | Each seed | Range | Bar | Met | Random | Published | Steps | Seconds |\n"
    "|---|---|---|--:|--:|---|--:|---|--:|--:|\n"
)


def row_of(proof: Proof, verdicts: list[dict[str, float]]) -> tuple[str, bool]:
    def median(key: str) -> float:
        return statistics.median(verdict[key] for verdict in verdicts)

    def number(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    scores = [verdict["score"] for verdict in verdicts]
    judged = [median("score")] if proof.of_median else scores
    met = max(judged) < proof.bar if proof.under else min(judged) >= proof.bar
    shown = [float(number(score).replace(",", "")) for score in scores]
    cells = [
        name_of(proof),
        ", ".join(map(number, scores)),
        number(max(shown) - min(shown)),
        "median " * proof.of_median + "under " * proof.under + number(proof.bar),
        "yes" if met else "**no**",
        "" if verdicts[0]["random"] is None else number(median("random")),
        PUBLISHED.get(proof.overrides, ""),
        f"{median('steps'):,.0f}",
        f"{median('seconds'):.0f}",
    ]
    return f"| {' | '.join(cells)} |\n", met


def record(proof: Proof, row: str) -> None:
    introduction, _, table = PAGE.read_text(encoding="utf-8").partition(HEADER)
    lines = table.splitlines(keepends=True)
    rows = {" | ".join(line[2:].split(" | ")[:2]): line for line in lines} | {name_of(proof): row}
    ordered = [rows[name] for name in map(name_of, PROOFS) if name in rows]
    PAGE.write_text(introduction + HEADER + "".join(ordered), encoding="utf-8")


def main() -> None:
    parser = ArgumentParser("python -m proofs", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    proofs = [proof for proof in PROOFS if re.search(arguments.pattern, proof.overrides)]
    # A fresh process for each run, forked from one that has done the slow imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["manyhead.run.training", "proofs.catalog"])
    all_met = bool(proofs)
    with ProcessPoolExecutor(arguments.jobs, context, max_tasks_per_child=1) as pool:
        runs = {
            overrides: [pool.submit(verdicts_on, overrides, seed) for seed in SEEDS]
            for overrides in dict.fromkeys(proof.overrides for proof in proofs)
        }
        for proof in proofs:
            row, met = row_of(
                proof, [run.result()[name_of(proof)] for run in runs[proof.overrides]]
            )
            with FileLock(ROOT / "outputs" / "proofs" / "page.lock"):
                record(proof, row)
            print(row, end="", flush=True)
            all_met &= met
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
