"""The rows of a CSV, TSV or xlsx file, as strings, from its header on."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from ..console.log import logger
from ..errors import ErrorHandler, InputError, raise_error
from ..storage.json_values import FieldError
from ..storage.paths import InputPath
from . import delimited
from .cells import MAX_HEADER_ROW, HeaderPredicate, InvalidCell, Table

SUFFIXES = (".csv", ".tsv", ".xlsx")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"

Row = tuple[str, list[str], list[str]]  # its line, its table's header, its cells


class MissingHeaderError(InputError):
    """No row is a header. The caller reports which columns it needs."""


def normalize_column_name(name: str) -> str:
    """Return name in lower case and normal width, without spaces or separators."""
    return re.sub(r"[\s_\-.\ufeff]", "", unicodedata.normalize("NFKC", name).lower())


def escape_formula(cell: str) -> str:
    """Return cell with an apostrophe before it, if a spreadsheet would run it as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def validate_cells(header: list[str], cells: list[str], indices: Iterable[int] = ()) -> None:
    """Raise FieldError if a cell has no usable value. indices limits the columns, if not empty."""
    for index in indices or range(len(cells)):
        if index < len(cells) and isinstance(cells[index], InvalidCell):
            raise FieldError(
                f"the column '{header[index]}' has {cells[index]}. "
                "Recalculate and save the workbook in a spreadsheet program"
            )


def iter_rows(
    path: InputPath,
    is_header: HeaderPredicate,
    on_error: ErrorHandler = raise_error,
    encoding: str | None = None,
    validate_row: Callable[[list[str], list[str]], None] = validate_cells,
) -> Iterator[Row]:
    """Yield each row with content below a header, padded to the header's width.

    is_header: returns whether a row's cells are the header. If none is, MissingHeaderError is
        raised.
    on_error: receives the error of each invalid row.
    encoding: that of delimited text. None detects it.
    validate_row: takes the header and the cells before padding, and may raise FieldError.
    """
    if is_workbook(path):
        tables = _iter_worksheet_tables(path, is_header)
    else:
        tables = delimited.iter_tables(path, is_header, on_error, encoding)
    header = None
    for table in tables:
        _, header = next(table)
        header = list(map(_unescape_formula, header))
        for line, cells in table:
            if not any(map(str.strip, cells)) or [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
                continue
            try:
                if any(map(str.strip, cells[len(header) :])):
                    raise FieldError("more cells than the header has. Quote them")
                validate_row(header, cells[: len(header)])
            except FieldError as error:
                on_error(InputError(f"{path}, line {line}: {error}."))
            else:
                padded = (cells + [""] * len(header))[: len(header)]
                yield line, header, list(map(_unescape_formula, padded))
    if header is None:
        raise MissingHeaderError


def is_workbook(path: InputPath) -> bool:
    """Return whether path starts like an xlsx file. Raise InputError for Excel's binary format."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == _OLE_SIGNATURE:
        raise InputError(
            f"{path}, line 1: an old Office file, or one with a password. Save it as plain xlsx."
        )
    return signature == _ZIP_SIGNATURE


def _to_list(cells: dict[int, str], width: int) -> list[str]:
    """Return the first width cells, followed by any later ones that are not empty."""
    surplus = [cell for index, cell in cells.items() if index >= width]
    return [cells.get(index, "") for index in range(width)] + surplus


def _iter_worksheet_tables(path: InputPath, is_header: HeaderPredicate) -> Iterator[Table]:
    from .workbook import read_sheets  # needs an optional dependency

    sheets = read_sheets(path)
    visible_count = sum(not sheet.is_hidden for sheet in sheets)
    for sheet in sheets:
        suffix = f" of {sheet.name}" if visible_count > 1 or sheet.is_hidden else ""
        rows = iter(sheet.rows.items())
        for header_row, cells in islice(rows, MAX_HEADER_ROW):
            if is_header(header := _to_list(cells, max(cells) + 1)):
                if sheet.is_hidden:
                    logger.warning(f"{path}: the hidden sheet {sheet.name} is read too.")
                sheet.fill_merged_cells(header_row)
                body = ((f"{n}{suffix}", _to_list(row, len(header))) for n, row in rows)
                yield chain([(f"{header_row}{suffix}", header)], body)
                break
        else:
            if sheet.rows and len(sheets) > 1:
                logger.warning(
                    f"{path}: the sheet {sheet.name} lacks the columns, and is not read."
                )
