"""Runs benchmarks, and rewrites their tables in docs/. Keep the machine idle."""

import os
import platform
import re
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import torch

from benchmarks.atari_memory import atari_memory
from benchmarks.growth import copies_growth, replay_growth
from benchmarks.race import ROOT, against_peers, precision_speed, quantile_speed, tensor_learning
from benchmarks.whole_runs import memory_and_length
from benchmarks.workers import learner_costs, worker_scaling

PAGES = [ROOT / name for name in ("README.md", "docs/performance.md", "docs/distributed.md")]
TABLES = {
    "peers": against_peers,
    "tensors": tensor_learning,
    "precision": precision_speed,
    "quantiles": quantile_speed,
    "length": memory_and_length,
    "replay": replay_growth,
    "copies": copies_growth,
    "atari": atari_memory,
    "scaling": worker_scaling,
    "learner": learner_costs,
}


def machine() -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    name = model[0] if model else platform.machine()
    return f"{os.cpu_count()} cores of an {name} ({torch.backends.cpu.get_cpu_capability()})"


def write(name: str, table: str) -> None:
    """In place of the table and the caption that follow the comment with this name."""
    marker, caption = f"<!-- {name} -->\n", f"\n*Measured on {machine()}.*\n"
    for page in PAGES:
        old = rf"{marker}(\|.*\n)*(\n\*Measured on .*\n)?"
        text = re.sub(old, marker + table + caption, page.read_text(encoding="utf-8"))
        page.write_text(text, encoding="utf-8")


def headline(peers: str) -> str:
    """The README's short form of the table of peers."""
    ratios: dict[str, list[str]] = {}
    workload = ""
    for line in peers.splitlines()[2:]:
        _, name, *_, peer, _, ratio, _, _ = map(str.strip, line.split("|"))
        workload = name or workload
        ratios.setdefault(workload, []).append(f"{float(ratio):.2g} × {peer}")
    rows = "".join(f"| {name} | {', '.join(each)} |\n" for name, each in ratios.items())
    return f"| Workload | Our speed |\n|---|---|\n{rows}"


def rewrite(name: str) -> None:
    table = ""
    for line in TABLES[name]():
        print(line, flush=True)
        table += f"{line}\n"
    write(name, table)
    if name == "peers":
        write("headline", headline(table))


def main() -> None:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of: {', '.join(TABLES)}; by default all")
    parser.add_argument("--gpu", action="store_true", help="only print the peers table, on a GPU")
    arguments = parser.parse_args()
    if arguments.gpu:
        print(*against_peers(["trainer=gpu"]), sep="\n")
        return
    if len(arguments.tables) == 1:
        rewrite(*arguments.tables)
        return
    # Each table has a fresh process, so that it does not measure what an earlier one left behind.
    for name in arguments.tables or TABLES:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)


if __name__ == "__main__":
    main()
