"""Train an agent: `python train.py algo=dppo env=pendulum`. The same as `manyhead train`."""

import sys

from manyhead.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
