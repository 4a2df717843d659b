"""Running a command again, as after pre-emption: it finishes what is unfinished."""

import json
import logging
from collections.abc import Collection
from pathlib import Path

from manyhead.config import trust
from manyhead.config.catalog import Config
from manyhead.errors import FolderTaken
from manyhead.run.resuming import resume
from manyhead.run.stored import INCIDENTAL, differences
from manyhead.run.training import Result, train
from manyhead.storage.folder import RunFolder

log = logging.getLogger(__name__)


def train_or_finish(config: Config, path: Path, typed: Collection[str], may_skip: bool) -> Result:
    """As `train`, but a run with the same settings in `path` is resumed.

    With `may_skip`, one that has finished gives its result. Otherwise that is refused.
    """
    try:
        return train(config, path, typed)
    except FolderTaken as error:  # by now, `config` is resolved
        folder = RunFolder(path)
        if not folder.config.exists():
            raise
        if changed := differences(
            config, folder.read_config(), [*INCIDENTAL, "env.autoreset", "stop.minutes"]
        ):
            raise FolderTaken(f"{error} Its settings differ in {', '.join(changed)}.") from None
        if (result := folder.read_result()).get("status") == "finished":
            if not may_skip:
                raise
            log.info("%s has finished already.", path)
            return result | {"signal": None}
    log.info("%s holds this run, unfinished. Resuming it.", path)
    with trust.allowing(trust.needed_by(config)):  # the user has just asked for the same code
        return resume(path, [f"stop.minutes={json.dumps(config['stop']['minutes'])}"])
