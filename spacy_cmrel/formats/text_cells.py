"""How a triplet table stores a long text: once, and in parts if Excel's cells are too small."""

from collections import defaultdict
from collections.abc import Iterator

from ..annotations.record import Record
from ..errors import InputError
from .csv_output import SAFE_CELL_CHARACTERS, Row, fits_cell

MAX_REPEATED_TEXT_LENGTH = 1000
TEXT_START_COLUMN = "text_start"

LocatedRow = tuple[str, Row]  # a source location, and the cells by column key


def distribute_text(record: Record, rows: list[Row]) -> Iterator[Row]:
    """Yield the triplet rows of record, with its text on as few of them as its length requires.

    A text that does not fit a cell precedes them, in rows that each have one part and its offset.
    """
    text = record.text
    if is_split := not fits_cell(text):
        for start in range(0, len(text), SAFE_CELL_CHARACTERS):
            part = text[start : start + SAFE_CELL_CHARACTERS]
            yield {"id": record.id, "text": part, TEXT_START_COLUMN: start}
    elif not rows:
        yield {"id": record.id, "text": text}
    for index, row in enumerate(rows):
        has_text = len(text) <= MAX_REPEATED_TEXT_LENGTH or (index == 0 and not is_split)
        yield row if has_text else {**row, "text": ""}


def restore_texts(rows: list[LocatedRow]) -> None:
    """Undo `distribute_text` in place, for rows that have an id and entity offsets.

    If an id has only one text, its rows may be in any order, as after sorting in Excel.
    """
    rows_by_id: defaultdict[str, list[LocatedRow]] = defaultdict(list)
    for location, row in rows:
        if "id" in row and "subject_start" in row:
            rows_by_id[row["id"].strip()].append((location, row))
    for record_id, group in rows_by_id.items():
        if sum(bool(row["text"]) and not _get_text_start(loc, row) for loc, row in group) == 1:
            group.sort(key=lambda located: _get_text_start(*located))
        _join_parts(group)
        texts = {row["text"] for _, row in group} - {""}
        if len(texts) == 1:
            (text,) = texts
            for _, row in group:
                row["text"] = text
        elif not texts and any(r["predicate"] and TEXT_START_COLUMN in r for _, r in group):
            raise InputError(
                f"{group[0][0]}: no row of the document {record_id!r} has its text. To reject the "
                "triplet in a row with a text, clear its subject, predicate and object instead."
            )


def _get_text_start(location: str, row: Row) -> int:
    try:
        return int(float(row.get(TEXT_START_COLUMN, "").strip() or 0))
    except ValueError, OverflowError:
        raise InputError(f"{location}: {TEXT_START_COLUMN} must be a number.") from None


def _join_parts(rows: list[LocatedRow]) -> None:
    """Move each part of a text to the last preceding row that starts a text."""
    first_row: Row = {"text": ""}
    for location, row in rows:
        if start := _get_text_start(location, row):
            if start != (expected := len(first_row["text"])):
                raise InputError(
                    f"{location}: {TEXT_START_COLUMN} is {start}, but the preceding parts of the "
                    f"text have {expected} characters. Restore the rows with the parts."
                )
            first_row["text"] += row["text"]
            row["text"] = ""
        elif row["text"]:
            first_row = row
