"""The rows of CSV and TSV files, whose delimiter is the one that yields the expected header."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from ..errors import ErrorHandler, InputError
from ..storage.decoding import read_lines
from ..storage.paths import InputPath
from .cells import MAX_HEADER_ROW, HeaderPredicate, Table

_DELIMITERS = ",\t;|，"
_NO_DELIMITER = "\x1f"
csv.field_size_limit(2**31 - 1)

NumberedLine = tuple[int, str]


def iter_tables(
    path: InputPath, is_header: HeaderPredicate, on_error: ErrorHandler, encoding: str | None
) -> Iterator[Table]:
    """Yield the file's one table, which starts at the first row that is_header accepts, if any."""
    lines = read_lines(path, on_error, encoding)
    head = list(islice(lines, MAX_HEADER_ROW))
    for index, line in enumerate(head):
        # A quoted column name may continue on the following lines.
        rows = {d: next(csv.reader(head[index:], delimiter=d), []) for d in _DELIMITERS}
        delimiter = max(rows, key=lambda d: (is_header(rows[d]), len(rows[d])))
        if is_header(rows[delimiter]):
            if len(rows[delimiter]) == 1:  # a comma is then part of the text
                delimiter = _NO_DELIMITER
            numbered_lines = enumerate(chain(head[index:], lines), index + 1)
            yield _parse_rows(path, numbered_lines, delimiter, f"{delimiter} " in line, on_error)
            return


def _split_line(line: str, delimiter: str) -> list[str]:
    return line.rstrip("\r\n").split(delimiter)


def _split_if_complete(lines: list[NumberedLine], delimiter: str, width: int) -> list[list[str]]:
    """Return the cells of several lines if, ignoring quotes, each has width cells; else []."""
    if len(lines) < 2 or width < 2:
        return []
    rows = [_split_line(line, delimiter) for _, line in lines if line.strip()]
    return rows if all(len(row) == width for row in rows) else []


def _has_id_column(rows: list[list[str]]) -> bool:
    """Return whether the cells of some column all have digits, and differ only in those."""
    patterns = (
        {re.sub(r"\d+", "0", cell) for cell in column} for column in zip(*rows, strict=True)
    )
    return any(len(pattern) == 1 and "0" in min(pattern) for pattern in patterns)


def _parse_rows(
    path: InputPath,
    lines: Iterator[NumberedLine],
    delimiter: str,
    skip_spaces: bool,
    on_error: ErrorHandler,
) -> Table:
    """Yield the rows. After one with a stray quote, parsing resumes at its second line."""
    pending: deque[NumberedLine] = deque()
    consumed: list[NumberedLine] = []
    width = 0

    def iter_lines() -> Iterator[str]:
        while item := pending.popleft() if pending else next(lines, None):
            consumed.append(item)
            yield item[1]

    while True:
        reader = csv.reader(
            iter_lines(), strict=True, delimiter=delimiter, skipinitialspace=skip_spaces
        )
        try:
            for cells in reader:
                # Two stray quotes enclose the rows between them in one valid cell.
                enclosed_rows = _split_if_complete(consumed, delimiter, width)
                if _has_id_column(enclosed_rows):
                    raise csv.Error
                first, last, width = consumed[0][0], consumed[-1][0], width or len(cells)
                consumed.clear()
                if enclosed_rows and delimiter == "\t":
                    cause = f"lines {first} to {last} are either rows or one quoted cell"
                    on_error(InputError(f"{path}, line {first}: {cause}. Check their quotes."))
                else:
                    yield str(first), cells
            return
        except csv.Error:
            (line_number, line), *later_lines = consumed
            pending.extendleft(reversed(later_lines))
            consumed.clear()
            if delimiter in ("\t", _NO_DELIMITER):  # such files are seldom quoted at all
                yield str(line_number), _split_line(line, delimiter)
            else:
                cause = "a quote is misplaced or never closed"
                on_error(InputError(f"{path}, line {line_number}: {cause}."))
