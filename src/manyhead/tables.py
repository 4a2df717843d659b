"""Reading columns of a CSV file."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from manyhead.errors import SettingError, did_you_mean

CHUNK = 5000  # rows that are held as text at once
MOST_TITLE_ROWS = 20
Line = tuple[int, list[str]]  # a row's number as in a spreadsheet, and its cells


@dataclass(frozen=True)
class CsvFile:
    """In messages, `options` comes before `separator`, `decimal` and `encoding`."""

    path: str
    separator: str = ","
    decimal: str = "."
    encoding: str = "utf-8-sig"
    options: str = "env."

    def _lines(self) -> Iterator[Line]:
        path, separator = Path(self.path).expanduser(), self.separator.replace("tab", "\t")
        if not path.exists():
            raise self.refusal(f"there is no such file. Its full path would be {path.resolve()}")
        try:
            with path.open(encoding=self.encoding, newline="") as file:
                reader = csv.reader(file, delimiter=separator, strict=True, skipinitialspace=True)
                yield from (line for line in enumerate(reader, 1) if any(map(str.strip, line[1])))
        except UnicodeError:
            raise self.refusal(
                f"it is not {self.encoding} text. Save it as CSV UTF-8, or set "
                f"{self.options}encoding, such as cp1252 or utf-16"
            ) from None
        except (OSError, csv.Error, LookupError, TypeError) as error:
            raise self.refusal(str(error)) from None

    def header(self, needed: Collection[str] = (), like: str = ".*") -> Line:
        """The first row with all `needed` names and one that matches `like`, below any titles."""
        top = islice(self._lines(), MOST_TITLE_ROWS)
        lines = [(number, [cell.strip() for cell in cells]) for number, cells in top]
        if not lines:
            raise self.refusal("it is empty")
        wide = [line for line in lines if sum(map(bool, line[1])) > 1]
        for number, cells in wide:
            if set(needed) <= set(cells) and any(re.fullmatch(like, c, re.I) for c in cells):
                return number, cells
        for _, (only, *others) in lines:
            if not any(others) and (not wide or re.search(r"\w[;,\t|]\w", only)):
                raise self.refusal(
                    f"its header is one column, {only!r}. Set {self.options}separator"
                )
        return wide[0]

    def read(
        self, header: Line, numbers: Sequence[str], texts: Sequence[str] = ()
    ) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
        """The `numbers` as [rows, columns], each column of `texts`, and each row's number."""
        start, names = header
        for column in (*texts, *numbers):
            if column not in names:
                hint = did_you_mean(column, filter(None, names)).rstrip(".")
                raise self.refusal(f"it has no column {column!r}. {hint}")
            if names.count(column) > 1:
                raise self.refusal(f"two columns are named {column!r}")
        lines = (line for line in self._lines() if line[0] > start)
        parts = []
        while chunk := list(islice(lines, CHUNK)):
            rows, cells = [row for row, _ in chunk], self._columns(chunk, names)
            values = [self._numbers(cells[name], name, rows) for name in numbers]
            words = [np.array([cell.strip() for cell in cells[name]], object) for name in texts]
            parts.append((np.array(values).reshape(len(numbers), len(rows)).T, rows, *words))
        if not parts:
            raise self.refusal("it has no rows below its header")
        table, numbered, *columns = map(np.concatenate, zip(*parts, strict=True))
        return table, columns, numbered

    def _columns(self, chunk: list[Line], names: list[str]) -> dict[str, Sequence[str]]:
        # A first column with no name is the index that pandas and R write.
        unnamed = [index for index, name in enumerate(names) if index and not name]
        for row, cells in chunk:
            if len(cells) != len(names) or unnamed:
                cells += [""] * (len(names) - len(cells))
                if "".join([*cells[len(names) :], *(cells[i] for i in unnamed)]).strip():
                    raise self.refusal(f"row {row} has a cell in a column that has no name")
        return dict(zip(names, zip(*(cells for _, cells in chunk), strict=False), strict=False))

    def _numbers(self, cells: Sequence[str], column: str, rows: list[int]) -> np.ndarray:
        # With a decimal comma, a point marks thousands, and must not pass for a decimal one.
        points = {ord("."): "?", ord(self.decimal): "."}
        texts = cells if self.decimal == "." else [cell.translate(points) for cell in cells]
        try:
            values = np.fromiter(map(float, texts), float, len(texts))
        except ValueError:
            values = np.array(list(map(_number_or_nan, texts)))
        for index in np.flatnonzero(~(abs(values) < 1e38)).tolist():
            cell = cells[index].strip()
            is_decimal = re.fullmatch(r"[-+]?\d*,\d+([eE].*)?", cell)
            advice = (
                f"Set {self.options}decimal" if is_decimal else "Fix it, or choose other columns"
            )
            where = f"row {rows[index]}, column {column!r}"
            raise self.refusal(f"{where}: {cell!r} is not a number. {advice}")
        return values

    def refusal(self, cause: str) -> SettingError:
        return SettingError(f"{self.path}: {cause}{'' if cause.endswith('?') else '.'}")


def _number_or_nan(text: str) -> float:
    try:
        return float({"true": "1", "false": "0"}.get(text.strip().lower(), text))
    except ValueError:
        return np.nan
