"""Writing rows as CSV that Excel opens safely."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TextIO

from ..annotations.record import Record
from ..errors import Diagnostics
from . import sheets

MAX_CELL_LENGTH = 32_767  # Excel's limit, in UTF-16 code units
SAFE_CELL_CHARACTERS = 16_000  # fits a cell even if each character takes two code units
MAX_ROW_COUNT = 1_048_576  # Excel's limit, including the header

Row = dict[str, Any]


def fits_cell(text: str) -> bool:
    """Return whether Excel can hold text in one cell, with an apostrophe before it."""
    is_short = len(text) <= SAFE_CELL_CHARACTERS
    return is_short or len(text.encode("utf-16-le", "surrogatepass")) // 2 < MAX_CELL_LENGTH


def get_passthrough_columns(
    fields: Iterable[str], is_reserved: Callable[[str], bool]
) -> dict[str, str]:
    """Return each field's column name, which has the prefix `input_` if the name is reserved."""
    return {name: f"input_{name}" if is_reserved(name) else name for name in fields}


def write_table(
    records: Iterable[Record],
    stream: TextIO,
    diagnostics: Diagnostics,
    *,
    columns: Sequence[str],
    build_rows: Callable[[Record], Iterable[Mapping[str, Any]]],
    is_reserved: Callable[[str], bool],
) -> None:
    """Write the rows of each record, followed by its passthrough fields.

    records: a sequence, or an iterator whose records all have the same passthrough fields.
    columns: the keys of the rows that build_rows returns. A missing key is an empty cell.
    is_reserved: as in `get_passthrough_columns`.
    """
    iterator = iter(records)
    head = list(iterator if isinstance(records, Sequence) else islice(iterator, 1))
    names = (name for record in head for name in record.passthrough_fields)
    fields = get_passthrough_columns(names, is_reserved)
    stream.write("\ufeff")  # the BOM tells Excel the encoding
    writer, row_count = csv.writer(stream), 1
    writer.writerow(map(sheets.escape_formula, [*columns, *fields.values()]))
    for record in chain(head, iterator):
        values = (record.passthrough_fields.get(name) for name in fields)
        passthrough_cells = [_format_cell(value, record, diagnostics) for value in values]
        for row in build_rows(record):
            cells = [_format_cell(row.get(name), record, diagnostics) for name in columns]
            writer.writerow(cells + passthrough_cells)
            row_count += 1
    if row_count > MAX_ROW_COUNT:
        category = f"Tables with more than {MAX_ROW_COUNT:,} rows, of which Excel shows no more"
        diagnostics.add(category, "this table", f"{row_count:,} rows")


def _format_cell(value: Any, record: Record, diagnostics: Diagnostics) -> Any:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    if not fits_cell(value):
        category = f"Cells over Excel's limit, truncated to {SAFE_CELL_CHARACTERS:,} characters"
        diagnostics.add(category, record.source_location or record.id, f"{len(value):,} characters")
        value = value[:SAFE_CELL_CHARACTERS] + "…"
    return sheets.escape_formula(value)
