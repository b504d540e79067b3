"""A corpus as a table, with one row a triplet."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..annotations.triplet import PRESENT
from ..errors import InputError
from ..storage.json_values import FieldError, get_score
from . import jsonl, sheets, text_table
from .csv_output import Row
from .source import Source
from .table_columns import get_column_keys
from .text_cells import LocatedRow, restore_texts

VARYING_COLUMNS = "Unknown columns whose value varies within a document, not kept"
_TRIPLET_KEYS = ("subject", "predicate", "object")
_OTHER_COLUMNS = "other_columns"  # a row's key for the cells of unknown columns, by name


class _Entry(NamedTuple):
    """A parsed row, with the id and text that it has or inherits."""

    record_id: str
    text: str
    source_location: str
    triplet: TripletAnnotation | None
    other_columns: dict[str, str]


def detect(source: Source) -> bool:
    """Return whether source is a workbook, or delimited text by its suffix or by a field name."""
    if sheets.is_workbook(source.path):
        return True
    options = source.options
    # Excel saves "Unicode Text" as a .txt file with tabs.
    has_fields = source.suffix == ".txt" and bool(options.text_field or options.id_field)
    return (source.suffix in sheets.SUFFIXES or has_fields) and not source.is_json


def read(source: Source) -> Iterator[Record]:
    """Yield the documents of a table of triplets or, with `texts_only`, one document a row.

    Rows with the same text are one document, and an empty text continues the one above.
    """
    if source.options.texts_only:
        yield from text_table.read(source)
        return
    try:
        rows = list(_iter_rows(source))
    except sheets.MissingHeaderError:
        raise InputError(
            f"{source.path}, line 1: not a corpus. A table needs the columns "
            f"{source.options.text_field or 'text'}, subject, predicate and object "
            "(文本, 主体, 关系, 客体), and a brat text its .ann file."
        ) from None
    restore_texts(rows)
    entries = list(_iter_entries(rows))
    has_offsets = any("subject_start" in row for _, row in rows)
    ids_are_row_numbers = not has_offsets and len({e.record_id for e in entries}) == len(entries)
    documents: dict[tuple[str, str], list[_Entry]] = {}
    for entry in entries:
        key = "" if ids_are_row_numbers else entry.record_id, entry.text
        documents.setdefault(key, []).append(entry)
    for document in documents.values():
        yield _build_record(document, source)


def _iter_rows(source: Source) -> Iterator[LocatedRow]:
    path, options = source.path, source.options

    def is_header(cells: list[str]) -> bool:
        return {"text", *_TRIPLET_KEYS} <= set(get_column_keys(cells, options.text_field))

    @cache
    def get_unique_keys(*header: str) -> list[str]:
        keys = get_column_keys(list(header), options.text_field)
        if synonyms := [n for n, k in zip(header, keys, strict=True) if k and keys.count(k) > 1]:
            raise InputError(
                f"{path}: the columns {' and '.join(synonyms)} mean the same. Keep one."
            )
        return keys

    def validate_row(header: list[str], cells: list[str]) -> None:
        keys = get_unique_keys(*header)
        sheets.validate_cells(header, cells, [index for index, key in enumerate(keys) if key])

    for line, header, cells in sheets.iter_rows(
        path, is_header, options.on_error, options.encoding, validate_row
    ):
        row: Row = {_OTHER_COLUMNS: {}}
        for name, key, cell in zip(header, get_unique_keys(*header), cells, strict=True):
            if key:
                row[key] = cell
            elif name.strip() not in ("", *jsonl.OUTPUT_FIELDS):
                row[_OTHER_COLUMNS][name.strip()] = str(cell)
        yield f"{path}, line {line}", row


def _iter_entries(rows: list[LocatedRow]) -> Iterator[_Entry]:
    text = record_id = ""
    for location, row in rows:
        try:
            triplet = _parse_triplet(row)
        except FieldError as error:
            raise InputError(f"{location}: {error}.") from None
        if row["text"].strip():
            text = row["text"] if "subject_start" in row else row["text"].strip()
            record_id = row.get("id", "").strip()
        elif not triplet:
            continue
        elif triplet.subject.text not in text and triplet.object.text not in text:
            raise InputError(
                f"{location}: the text is empty, and the previous text has neither entity."
            )
        yield _Entry(record_id, text, location, triplet, row[_OTHER_COLUMNS])


def _build_record(entries: list[_Entry], source: Source) -> Record:
    first, fields = entries[0], {}
    for name in first.other_columns:
        values = {entry.other_columns.get(name, "") for entry in entries} - {""}
        fields[name] = min(values) if len(values) == 1 else None
        if len(values) > 1:
            source.options.diagnostics.add(VARYING_COLUMNS, first.source_location, name)
    return Record(
        first.text,
        tuple(entry.triplet for entry in entries if entry.triplet),
        id=first.record_id,
        source_location=first.source_location,
        passthrough_fields=fields,
    )


def _parse_offset(row: Row, key: str) -> int:
    try:
        return int(float(row.get(key, "")))
    except ValueError, OverflowError:
        raise FieldError(f"'{key}' must be an integer; got '{row.get(key, '')}'") from None


def _parse_score(cell: str) -> float:
    number = re.sub("[,．]", ".", cell).strip() or "1"
    try:
        score = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        raise FieldError(f"'score' must be a number in [0, 1]; got '{cell}'") from None
    return get_score({"score": score})


def _parse_entity(row: Row, role: str) -> EntityAnnotation:
    start_key, end_key, span = f"{role}_start", f"{role}_end", None
    if (row.get(start_key, "") + row.get(end_key, "")).strip():
        span = _parse_offset(row, start_key), _parse_offset(row, end_key)
    is_exact = span and span[1] - span[0] == len(row[role])
    return EntityAnnotation(
        row[role] if is_exact else row[role].strip(),
        row.get(f"{role}_label", "").strip(),
        span,
        row.get(f"{role}_assertion", "").strip() or PRESENT,
    )


def _parse_triplet(row: Row) -> TripletAnnotation | None:
    empty_keys = [key for key in _TRIPLET_KEYS if not row[key].strip()]
    if len(empty_keys) == len(_TRIPLET_KEYS):
        return None
    if empty_keys:
        raise FieldError(f"the {empty_keys[0]} is empty. If cells were merged, fill each of them")
    return TripletAnnotation(
        _parse_entity(row, "subject"),
        row["predicate"].strip(),
        _parse_entity(row, "object"),
        _parse_score(row.get("score", "")),
    ).with_assertion(row.get("assertion", "").strip().lower())
