"""Reading one file through the format table, for corpora and for texts alike."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..annotations.record import Record
from ..errors import InputError
from ..storage.json_values import FieldError, get_field, iter_json_values
from . import jsonl, label_studio
from .registry import Format, JsonFormat, get_readers
from .source import JsonValue, Source


def get_suffixes(*, texts_only: bool) -> list[str]:
    """Return the suffixes of the corpus formats or, with texts_only, of all readable formats."""
    formats = get_readers(texts_only=texts_only).values()
    return list(dict.fromkeys(suffix for format in formats for suffix in format.suffixes))


def detect_format(source: Source) -> Format[Any]:
    """Return the format of source. Any JsonFormat stands for all, which are detected by value."""
    readers = get_readers(texts_only=True).values()
    with_suffix = [format for format in readers if source.suffix in format.suffixes]
    for format in (*with_suffix, *(format for format in readers if format not in with_suffix)):
        if isinstance(format, JsonFormat):
            if source.is_json:
                return format
        elif format.detect(source) if format.detect else format in with_suffix:
            return format
    # The reader that the suffix implies gives the most specific error message.
    usable = get_readers(texts_only=source.options.texts_only)
    default = usable["text" if source.options.texts_only else "table"]
    return next((format for format in reversed(with_suffix) if format.name in usable), default)


def read_source(source: Source, format: Format[Any] | None = None) -> Iterator[Record]:
    """Yield the records of source, which is in format. If that is None, it is detected."""
    file_format = format or detect_format(source)
    if not file_format.annotated and not source.options.texts_only:
        raise InputError(f"{source.path}: not a corpus. A {file_format.name} file has no labels.")
    if isinstance(file_format, JsonFormat):
        yield from _read_json(source, format)
    else:
        assert file_format.read
        yield from file_format.read(source)


def _read_json(source: Source, format: Format[Any] | None) -> Iterator[Record]:
    options, path = source.options, source.path
    formats = [format for format in get_readers().values() if isinstance(format, JsonFormat)]
    read_value = _read_text_value if options.texts_only else _read_corpus_value
    values = iter_json_values(path, source.read_lines(), options.on_error)
    for number, (line_number, data) in enumerate(values, 1):
        location = f"{path}, line {line_number}"
        default_id = f"{path}:{line_number}" if options.texts_only else f"{source.name}:{number}"
        value = JsonValue(data, location, default_id, options)
        try:
            for record in read_value(value, [format] if format else formats):
                yield replace(record, source_location=location)
        except FieldError as error:
            options.on_error(InputError(f"{location}: {error}."))


def _read_corpus_value(value: JsonValue, formats: list[Any]) -> Iterator[Record]:
    """Yield the records of value, which is in the only one of formats or else a detected one."""
    text_field = value.options.text_field
    if text_field and not label_studio.detect(value):  # whose fields are nested
        text = get_field(value.data, text_field, str)
        fields = {key: item for key, item in value.data.items() if key != text_field}
        value = value._replace(data={**fields, "text": text})
    matches = (f for f in formats if len(formats) == 1 or (f.detect and f.detect(value)))
    format = next(matches, None)
    yield from format.read(value) if format else jsonl.read(value)


def _read_text_value(value: JsonValue, formats: list[Any]) -> Iterator[Record]:
    """Yield the texts of value. Its annotations are parsed only if no field has the text."""
    text_key = value.options.text_field or "text"
    if value.has_keys(text_key):
        yield jsonl.read_text(value)
        return
    options = replace(value.options, require_entities=False)
    for record in _read_corpus_value(value, formats):
        fields = {**value.data, **record.passthrough_fields, "id": record.id, text_key: record.text}
        text_record = jsonl.read_text(value._replace(data=fields, options=options))
        yield replace(text_record, entities=tuple(record.iter_entities()))
