"""Runs benchmarks, and rewrites their tables in docs/. Keep the machine idle."""

import re
from argparse import ArgumentParser

from benchmarks.atari_memory import atari_memory
from benchmarks.growth import copies_growth, replay_growth
from benchmarks.race import ROOT, against_peers, precision_speed, quantile_speed
from benchmarks.whole_runs import memory_and_length
from benchmarks.workers import learner_costs, worker_scaling

PAGES = [ROOT / "docs" / name for name in ("performance.md", "distributed.md")]
TABLES = {
    "peers": against_peers,
    "precision": precision_speed,
    "quantiles": quantile_speed,
    "length": memory_and_length,
    "replay": replay_growth,
    "copies": copies_growth,
    "atari": atari_memory,
    "scaling": worker_scaling,
    "learner": learner_costs,
}


def main() -> None:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of: {', '.join(TABLES)}; by default all")
    parser.add_argument("--gpu", action="store_true", help="only print the peers table, on a GPU")
    arguments = parser.parse_args()
    if arguments.gpu:
        print(*against_peers(["trainer=gpu"]), sep="\n")
        return
    for name in arguments.tables or TABLES:
        table = ""
        for line in TABLES[name]():
            print(line, flush=True)
            table += f"{line}\n"
        marker = f"<!-- {name} -->\n"
        for page in PAGES:
            text = re.sub(rf"{marker}(\|.*\n)*", marker + table, page.read_text(encoding="utf-8"))
            page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
