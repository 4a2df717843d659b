"""`manyhead list`."""

from argparse import ArgumentParser

from manyhead.config.catalog import CONF, FEATURES, PIECES, fits, options, summary

COLUMNS = ("actions", *PIECES, "needs", "refuses")


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("manyhead list", description="Show what there is, and what fits what.")
    parser.add_argument("--markdown", action="store_true", help="only what fits what, as a table")
    if parser.parse_args(arguments).markdown:
        _print_table()
        return
    for group in ("algo", "env", *PIECES, *FEATURES, "optimizer", "logger", "search"):
        print(f"{group}=")
        for name in options(group):
            print(f"  {name:24}{summary(group, name)}")
        print()
    print("What fits what (tuned: environments with a preset)")
    for name in fits()["algo"]:
        print(f"  {name}")
        presets = sorted(path.stem for path in (CONF / "tuned" / name).glob("*.yaml"))
        for column, cell in (_row(name) | {"tuned": ", ".join(presets)}).items():
            if cell:
                print(f"    {column:13}{cell}")
    print("\nKinds of action that each exploration takes")
    for name, kinds in fits()["exploration"].items():
        print(f"  {name:15}{', '.join(kinds)}")
    print("\ncritic=scalar takes only measure=mean or episode_cvar.")


def _row(algo: str) -> dict[str, str]:
    table = fits()
    unreadable = ", ".join(table["unreadable"].get(algo, []))
    return {
        **{column: ", ".join(table["algo"][algo][column]) for column in ("actions", *PIECES)},
        "needs": table["needs"].get(algo, ""),
        "refuses": unreadable and f"{unreadable} observations",
    }


def _print_table() -> None:
    alike: dict[str, list[str]] = {}
    for name in fits()["algo"]:
        alike.setdefault(" | ".join(_row(name).values()), []).append(f"`{name}`")
    print(f"| algo | {' | '.join(COLUMNS)} |\n|{'---|' * (1 + len(COLUMNS))}")
    for cells, names in alike.items():
        print(f"| {' '.join(names)} | {cells} |")
    print("\n| exploration | actions |\n|---|---|")
    for name, kinds in fits()["exploration"].items():
        print(f"| `{name}` | {', '.join(kinds)} |")
