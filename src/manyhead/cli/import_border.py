"""`manyhead import-border`."""

from argparse import ArgumentParser
from pathlib import Path

from manyhead.config.catalog import options
from manyhead.config.importers.border import read_sources, translate
from manyhead.config.presets import write_preset
from manyhead.errors import SettingError


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("manyhead import-border", description="Turn Border's YAML into ours.")
    parser.add_argument("path", type=Path, help="a folder of Border's files, or one of them")
    parser.add_argument("--output", type=Path, required=True, help="the FILE.yaml to write")
    parser.add_argument(
        "--env", choices=options("env"), metavar="ENV", help="Border's files name none"
    )
    given = parser.parse_args(arguments)
    if given.output.exists():
        raise SettingError(f"{given.output} exists. Remove it, or choose another --output.")
    sources = read_sources(given.path)
    values = translate(sources)
    if given.env:
        values["env"] = given.env
    elif values["env"] == "seaquest" and "pong" in given.path.resolve().name.lower():
        values["env"] = "pong"
    command = write_preset(values, given.output, "Imported from Border.")
    for key in (key for source in sources.values() for key in source.ignored()):
        print(f"Ignored {key}")
    if "agent" not in sources:
        print("There are no settings of an agent, so the algorithm is iqn with our defaults.")
    print(f"Wrote {given.output} for env={values['env']}; add env=... for another. Train it with:")
    print(command)
