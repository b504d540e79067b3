"""Writing a table with one row for each triplet."""

from collections.abc import Iterable, Iterator
from typing import TextIO

from ..annotations.record import Record
from ..errors import Diagnostics, InputError
from ..text.normalization import normalize_text
from .csv_output import Row, write_table
from .sentences import get_sentence
from .table_columns import get_column_keys
from .text_cells import TEXT_START_COLUMN, distribute_text

_ROLES = ("subject", "object")
_ENTITY_COLUMN_SUFFIXES = ("_label", "_start", "_end", "_assertion")
COLUMNS = [
    "id",
    "subject",
    "predicate",
    "object",
    "score",
    "assertion",
    "section",
    "sentence",
    *(role + suffix for role in _ROLES for suffix in _ENTITY_COLUMN_SUFFIXES),
    "text",
]


def build_rows(record: Record) -> Iterator[Row]:
    """Yield a row with COLUMNS for each triplet. The section and sentence are its object's."""
    if not record.triplets:
        return
    normalized = normalize_text(record.text)
    for triplet in record.triplets:
        row: Row = {
            "id": record.id,
            "predicate": triplet.predicate,
            "score": triplet.score,
            "assertion": triplet.assertion,
            "section": triplet.object.section,
            "sentence": get_sentence(normalized, triplet.object),
            "text": record.text,
        }
        for role, entity in zip(_ROLES, (triplet.subject, triplet.object), strict=True):
            values = (entity.label, *(entity.span or (None, None)), entity.assertion)
            row[role] = entity.text
            row.update(zip((role + s for s in _ENTITY_COLUMN_SUFFIXES), values, strict=True))
        yield row


def write(records: Iterable[Record], stream: TextIO, diagnostics: Diagnostics) -> None:
    """Write CSV that `table.read` reads back. A document with no triplet has one row too."""
    columns = [*COLUMNS, TEXT_START_COLUMN]
    write_table(
        records,
        stream,
        diagnostics,
        columns=columns,
        build_rows=_build_csv_rows,
        is_reserved=lambda name: name in columns or any(get_column_keys([name])),
    )


def _build_csv_rows(record: Record) -> Iterator[Row]:
    if not record.labelled:
        raise InputError(
            f"{record.source_location}: unlabelled, and a table would say that it has no triplet."
        )
    return distribute_text(record, list(build_rows(record)))
