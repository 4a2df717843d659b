"""`manyhead check`."""

from argparse import ArgumentParser


def main(arguments: list[str]) -> None:
    description = "Step an environment for a few seconds, and say what was found."
    parser = ArgumentParser("manyhead check", description=description)
    parser.add_argument("overrides", nargs="+", help="as for train: env=gym env.id=module:Class")
    parser.add_argument("--seconds", type=float, default=2.0, help="of random play")
    parser.add_argument("--config-dir", "-cd", help="a folder with your own configs")
    given = parser.parse_intermixed_args(arguments)

    from manyhead.config.build import build_env_maker
    from manyhead.config.compose import compose, key_of
    from manyhead.config.limits import require_within_limits
    from manyhead.report.probing import probe

    keys, overrides = set(map(key_of, given.overrides)), list(given.overrides)
    overrides += ["env=gym"] * ("env" not in keys and "env.id" in keys)
    overrides += ["algo=random", *["env.count=1"] * ("env.count" not in keys)] * (
        "algo" not in keys
    )
    if given.config_dir:
        overrides.append(f"hydra.searchpath=['file://{given.config_dir}']")
    require_within_limits(config := compose(overrides))
    found = probe(build_env_maker(config), given.seconds)
    width = max(map(len, found.facts))
    print(*(f"{name:{width}}  {fact}" for name, fact in found.facts.items()), sep="\n")
    print(*[f"Problem: {each}" for each in found.problems] or ["No problem was found."], sep="\n")
