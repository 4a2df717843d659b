"""The README's table of evidence, which repeats a few rows of docs/results.md."""

import re
from collections.abc import Mapping
from pathlib import Path

from proofs.runs import ROOT

README = ROOT / "README.md"
MARKER = "<!-- evidence -->\n"
LIMITED = (
    "`algo=ppo env=halfcheetah_limited constraint=lagrangian constraint.limit=25 steps=2000000`"
)
# What each row shows, and the name of its proof.
HEADLINES = {
    "DPPO on Pendulum, as `make train` runs it": "`algo=dppo env=pendulum` | mean",
    "PPO on HalfCheetah, untuned, in a million steps": (
        "`algo=ppo env=gym env.id=HalfCheetah-v5 steps=1000000` | mean"
    ),
    "TQC on Hopper, untuned, in 100,000 steps": (
        "`algo=tqc env=gym env.id=Hopper-v5 steps=100000` | mean"
    ),
    "DPPO on a betting game, with `measure=episode_cvar`": (
        "`algo=dppo env=betting measure=episode_cvar measure.level=0.2` | worst fifth"
    ),
    "PPO on HalfCheetah, with its cost limited to 25": f"{LIMITED} | mean cost",
    "The return of those runs": f"{LIMITED} | mean",
}


def table(rows: Mapping[str, str]) -> str:
    """`rows` are those of the results, by their proof's name."""
    lines = ["| Run | Score | Seeds | Control | Bar met |\n|---|---|---|---|---|\n"]
    for title, name in HEADLINES.items():
        _, score, seeds, _, control, met, *_ = rows[name].split(" | ")
        lines.append(f"| {title} | {score} | {seeds} | {control} | {met} |\n")
    return "".join(lines)


def repeat_in_readme(rows: Mapping[str, str], readme: Path = README) -> None:
    before, _, after = readme.read_text(encoding="utf-8").partition(MARKER)
    rest = re.sub(r"\A(\|.*\n)*", "", after)
    readme.write_text(before + MARKER + table(rows) + rest, encoding="utf-8")
