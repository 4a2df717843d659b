"""The tables of docs/results.md, which are the committed record of every proof."""

import re
import statistics
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from proofs.digests import library_digest
from proofs.proof import Proof
from proofs.published import PUBLISHED
from proofs.rules import Outcome, number
from proofs.runs import ROOT

PAGE = ROOT / "docs" / "results.md"
HEADER = (
    "| Run | Score | Seeds | Bar | Control | Met | Random | Others | Steps | Seconds | Measured |\n"
    "|---|---|---|--:|---|---|--:|---|--:|--:|---|\n"
)
SLOW_SECONDS = 15 * 60  # a row that takes longer for each seed may show its commit
Tables = Mapping[str, Sequence[Proof]]


def row_of(proof: Proof, outcomes: Sequence[Outcome], controls: Sequence[Outcome]) -> str:
    def median(key: str) -> float:
        return statistics.median(outcome[key] for outcome in outcomes)

    control = ", ".join(number(outcome["score"]) for outcome in controls)
    if proof.control_bar is not None:
        control += f" (must miss {number(proof.control_bar)})"
    cells = [
        proof.name,
        proof.rule.scores(outcomes, proof.clears),
        proof.rule.demand("under " * proof.under + number(proof.bar)),
        f"`{proof.control}`: {control}" if controls else "",
        "yes" if proof.is_met(outcomes, controls) else "**no**",
        "" if outcomes[0]["random"] is None else number(median("random")),
        PUBLISHED.get(proof.overrides, ""),
        f"{median('steps'):,.0f}",
        f"{median('seconds'):.0f}",
        f"config {proof.digest()}, {_version(proof, median('seconds'))}",
    ]
    return f"| {' | '.join(cells)} |\n"


def _version(proof: Proof, seconds: float) -> str:
    """The code's digest; for a slow row, the commit, if the library has no uncommitted change."""
    if seconds > SLOW_SECONDS:
        changed, commit = (
            subprocess.run(["git", *words], cwd=ROOT, capture_output=True, text=True).stdout.strip()
            for words in (["status", "--porcelain", "src"], ["rev-parse", "--short", "HEAD"])
        )
        if commit and not changed:
            return f"commit {commit}"
    return f"code {library_digest(*proof.runs)}"


def read_rows(page: Path = PAGE) -> dict[str, str]:
    """Each row, by its proof's name."""
    lines = re.findall(r"^\| `algo=.*\n", page.read_text(encoding="utf-8"), re.M)
    return {" | ".join(line[2:].split(" | ")[:2]): line for line in lines}


def record(tables: Tables, proof: Proof, row: str, page: Path = PAGE) -> None:
    """Each table stands under a comment with its name."""
    text, rows = page.read_text(encoding="utf-8"), read_rows(page) | {proof.name: row}
    for name, proofs in tables.items():
        before, marker, after = text.partition(f"<!-- {name} -->\n")
        table = HEADER + "".join(rows.get(each.name, "") for each in proofs)
        text = before + marker + table + re.sub(r"\A(\|.*\n)*", "", after)
    page.write_text(text, encoding="utf-8")


def complaints(proofs: Sequence[Proof], page: Path = PAGE) -> Iterator[str]:
    """A line for each row that is missing, or that was measured on another config or code."""
    rows = read_rows(page)
    for proof in proofs:
        if proof.name not in rows:
            yield f"Missing: {proof.name}"
            continue
        *_, seconds, measured = rows[proof.name].removesuffix(" |\n").split(" | ")
        may_be_old = "commit" in measured and float(seconds) >= SLOW_SECONDS
        if "config" not in measured:
            yield f"Stale, with no digests: {proof.name}"
        elif f"config {proof.digest()}," not in measured:
            yield f"Stale, the config has changed: {proof.name}"
        elif not (may_be_old or measured.endswith(f"code {library_digest(*proof.runs)}")):
            yield f"Stale, the code has changed: {proof.name}"
