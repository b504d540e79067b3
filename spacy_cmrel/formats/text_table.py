"""A table of documents to extract from, with one row each."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from ..annotations.record import Record
from ..errors import InputError
from ..storage.json_values import FieldError
from . import jsonl, sheets
from .source import JsonValue, Source
from .table_columns import ID_NAMES, TEXT_NAMES


def _is_fragment(cells: list[str], width: int, text_index: int, id_index: int) -> bool:
    """Return whether cells are part of a row that an unquoted line break has split.

    A short row that only omits empty cells at its end is not.
    """
    if len(cells) == width:
        return False
    has_displaced_text = any("。" in cell or "，" in cell for cell in cells[:text_index])
    return len(cells) <= max(text_index, id_index) or has_displaced_text


def read(source: Source) -> Iterator[Record]:
    """Yield the text, id and passthrough fields of each row."""
    path, options = source.path, source.options
    text_key, id_key = options.text_field or "text", options.id_field or "id"
    column_aliases = {name: [name] for name in options.passthrough_fields}
    column_aliases[text_key] = [text_key] if options.text_field else TEXT_NAMES
    column_aliases[id_key] = [id_key] if options.id_field else ID_NAMES

    @cache
    def find_columns(*header: str) -> dict[str, int]:
        names = list(map(sheets.normalize_column_name, header))
        return {
            key: names.index(alias)
            for key, aliases in column_aliases.items()
            for alias in map(sheets.normalize_column_name, reversed(aliases))  # the first wins
            if alias in names
        }

    def validate_row(header: list[str], cells: list[str]) -> None:
        indices = find_columns(*header)
        if _is_fragment(cells, len(header), indices[text_key], indices.get(id_key, 0)):
            raise FieldError(
                f"only {len(cells)} of the header's {len(header)} cells. If a text has a line "
                "break here, its row is incomplete too: quote the text"
            )
        sheets.validate_cells(header, cells, indices.values())

    rows = sheets.iter_rows(
        path,
        lambda header: text_key in find_columns(*header),
        options.on_error,
        options.encoding,
        validate_row,
    )
    try:
        for line, header, cells in rows:
            fields = {key: cells[index] for key, index in find_columns(*header).items()}
            location = f"{path}, line {line}"
            try:
                record = jsonl.read_text(JsonValue(fields, location, f"{path}:{line}", options))
                yield replace(record, source_location=location)
            except FieldError as error:
                options.on_error(InputError(f"{location}: {error}."))
    except sheets.MissingHeaderError:
        raise InputError(
            f"{path}, line 1: no header has a column {' or '.join(column_aliases[text_key][:3])}. "
            "Name the text's column with text_field."
        ) from None
