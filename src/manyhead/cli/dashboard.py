"""`manyhead dashboard`."""

import os
from argparse import ArgumentParser

from manyhead.errors import SettingError


def main(arguments: list[str]) -> None:
    parser = ArgumentParser(
        "manyhead dashboard", description="Save our dashboard to a wandb project."
    )
    parser.add_argument("--entity", required=True, help="your wandb user or team")
    parser.add_argument("--project", default="manyhead")
    given = parser.parse_args(arguments)

    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    from manyhead.run.loggers.dashboard import workspace

    definition = workspace(given.entity, given.project)
    if not wandb.login(prompt=False, verify=False):
        raise SettingError("Saving a dashboard needs a login, and online mode: run `wandb login`.")
    print(definition.save().url)
