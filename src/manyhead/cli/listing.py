"""`manyhead list`."""

from argparse import ArgumentParser

from manyhead.run.catalog import CONF, PIECES, fits, options, summary


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("manyhead list", description="Show what there is, and what fits what.")
    parser.parse_args(arguments)
    for group in ("algo", "env", *PIECES, "logger", "search"):
        print(f"{group}=")
        for name in options(group):
            print(f"  {name:24}{summary(group, name)}")
        print()
    print("What fits what (tuned: environments with a preset)")
    for name, entry in fits()["algo"].items():
        print(f"  {name}")
        presets = sorted(path.stem for path in (CONF / "tuned" / name).glob("*.yaml"))
        for group, accepted in (entry | {"tuned": presets}).items():
            if group != "why" and accepted:
                print(f"    {group:13}{' '.join(accepted)}")
    print("\nKinds of action that each exploration takes")
    for name, kinds in fits()["exploration"].items():
        print(f"  {name:15}{' '.join(kinds)}")
    print("\ncritic=scalar takes only measure=mean.")
