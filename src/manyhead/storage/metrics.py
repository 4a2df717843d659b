"""The rows of metrics.csv."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from manyhead.algos.lightning.metrics import Row
from manyhead.files import replacing, writing

# Given each row, with its evaluation's returns if it has one. True ends the run as pruned.
Listener = Callable[[Row, list[float]], bool | None]


class MetricsTable:
    """Kept whole in checkpoints, so that a resumed run drops the rows written since."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: list[Row] = []
        self.columns: dict[str, Any] = {}  # in order of first appearance

    def append(self, row: Row) -> None:
        self.rows.append(row)
        if row.keys() - self.columns.keys():
            self.rewrite()
        else:
            with writing(self.path), self.path.open("a", newline="", encoding="utf-8") as file:
                csv.DictWriter(file, list(self.columns)).writerow(row)

    def rewrite(self) -> None:
        self.columns = dict.fromkeys(name for row in self.rows for name in row) or {"env_steps": 0}
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self.columns))
        writer.writeheader()
        writer.writerows(self.rows)
        with replacing(self.path) as file:
            file.write(text.getvalue().encode())
