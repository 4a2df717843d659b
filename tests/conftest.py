import logging
import os

import pytest
import torch

os.environ["MANYHEAD_ALLOW"] = "toys,toy_teams,toy_parts,toy_robots"
os.environ["WANDB_ERROR_REPORTING"] = "false"
os.environ["WANDB_MODE"] = "offline"
os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"


@pytest.fixture(autouse=True)
def one_thread_and_one_seed():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    logger = logging.getLogger("manyhead")  # as it was before any command configured it
    logger.handlers, logger.propagate = [], True
