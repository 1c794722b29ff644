"""CSV as spreadsheets save it and open it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from patchseek.errors import PatchseekError

DELIMITERS = ",;\t|"
MOST_TITLE_LINES, LONGEST_LINE = 20, 1_000_000
# Apostrophes count too, so that reading undoes exactly what writing did.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?", re.IGNORECASE)
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    """`row["label"]` is the trimmed cell, or "" where the cell or the column is absent."""

    source: str
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, fault: str) -> PatchseekError:
        return PatchseekError(f"{self.source}, line {self.line}: {fault}")

    def number(self, column: str) -> float:
        """The cell as a number, with a decimal point or a decimal comma."""
        cell = self[column]
        if not _NUMBER.fullmatch(cell) or _THOUSANDS_OR_DECIMAL.fullmatch(cell):
            raise self.error(f"write {column} as a plain number such as 1234.5, not {cell!r}")
        return float(cell.replace(",", "."))


def read_table(
    data: bytes, required: Sequence[str], source: str, optional: Sequence[str] = ()
) -> list[Row]:
    """The rows below the first line that names every `required` column (given in lower case).

    `source` names the file in messages. `optional` are the other columns that will be used.
    """
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise PatchseekError(f"{source} is not UTF-8 text: save it as 'CSV UTF-8'") from None
    lines = io.StringIO(text, newline="").readlines()
    if long := next((n for n, line in enumerate(lines, 1) if len(line) > LONGEST_LINE), None):
        raise Row(source, long, {}).error(f"it has more than {LONGEST_LINE:,} characters")
    start, delimiter, header = _find_header(lines, required, source)
    if twice := [name for name in (*required, *optional) if header.count(name) > 1]:
        raise PatchseekError(f"{source} has two columns called {twice[0]!r}: keep one")
    rows, width = [], max(place for place, name in enumerate(header, 1) if name)
    for line, cells in _records(lines, start + 1, delimiter, source):
        if not any(cells) or _names(cells) == header:
            continue
        row = Row(source, line, dict(zip(header, cells, strict=False)))
        if any(cells[width:]):
            raise row.error(f"more cells than columns: quote any that holds {delimiter!r}")
        rows.append(row)
    return rows


def write_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which no text can run as a formula, marked as UTF-8 so that Excel reads it so."""
    text = io.StringIO()
    writer = csv.writer(text)
    for row in (header, *rows):
        writer.writerow([inert(cell) if isinstance(cell, str) else cell for cell in row])
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def inert(text: str) -> str:
    """`text` for a spreadsheet cell: what could be taken for a formula gets an apostrophe."""
    return f"'{text}" if _FORMULA.match(text) else text


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip("\ufeff").casefold() for cell in cells]


def _find_header(
    lines: list[str], required: Sequence[str], source: str
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[: MOST_TITLE_LINES + 1]):
        head = line[: csv.field_size_limit()]
        splits = [
            (number, mark, _names(next(csv.reader([head], delimiter=mark, skipinitialspace=True))))
            for mark in DELIMITERS
        ]
        if headers := [split for split in splits if set(required) <= set(split[2])]:
            return headers[0]
    raise PatchseekError(f"{source} needs a header line with the columns {', '.join(required)}")


def _records(
    lines: list[str], start: int, delimiter: str, source: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [_restored(cell).strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise Row(source, line, {}).error(f"check the quotes ({error})") from None
