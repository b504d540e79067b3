"""Plain text and Markdown: one document a file, or one a line."""

import io
from collections.abc import Callable, Iterable, Iterator

from ..annotations.record import Record
from ..errors import ErrorHandler, InputError, raise_error
from .source import Source


def detect(source: Source) -> bool:
    """Return whether texts are requested, with no field names, from a file that is not JSON."""
    options = source.options
    has_fields = options.text_field or options.id_field
    is_text = source.suffix in ("", ".txt", ".md") and not source.is_json
    return options.texts_only and not has_fields and is_text


def read(source: Source) -> Iterator[Record]:
    """Yield the file as one record or, with `split_lines`, each line that is not blank."""
    return _read_records(source, source.read_lines)


def read_converted(source: Source, extract_text: Callable[[Source], str]) -> Iterator[Record]:
    """Yield records as `read` does, from the text that extract_text returns for source."""
    return _read_records(source, lambda _: io.StringIO(extract_text(source)))


def _read_records(
    source: Source, read_lines: Callable[[ErrorHandler], Iterable[str]]
) -> Iterator[Record]:
    path, options = source.path, source.options
    if options.text_field or options.id_field:
        raise InputError(f"{path}: plain text has no fields. Give a table as a .csv or .tsv file.")
    if options.require_entities:
        raise InputError(
            f"{path}: this pipeline does not find entities. Give it JSON lines with "
            "'entities', or train it with terms."
        )
    if not options.split_lines:
        text = "".join(read_lines(raise_error))
        yield Record(text, id=str(path), source_location=str(path))
        return
    for line_number, line in enumerate(read_lines(options.on_error), 1):
        if line.strip():
            location = f"{path}, line {line_number}"
            yield Record(line.rstrip("\r\n"), id=f"{path}:{line_number}", source_location=location)
