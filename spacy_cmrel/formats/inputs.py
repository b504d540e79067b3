"""Reading the texts to extract from, in any format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..annotations.record import Record
from ..console.log import logger
from ..errors import Diagnostics, ErrorHandler, InputError, raise_error
from ..storage.archives import is_archive, open_members
from ..storage.discovery import UnreadablePathError, find_files
from ..storage.paths import InputPath, is_standard_output, repair_file_name
from . import brat, jsonl
from .reading import get_suffixes, read_source
from .repair import repair_record, validate_length
from .source import ReadOptions, Source


@dataclass(frozen=True)
class Inputs:
    """The texts in some files, directories, zip archives or pipes.

    lines: each line of a plain text file is a document.
    text_field, id_field: the field or column with the text, and with the document's id.
    keep: the fields or columns to copy into `Record.passthrough_fields`.
    entities: each document must list its entities, which are read too.
    encoding: the encoding of text files. None detects it.
    """

    paths: Sequence[Path]
    lines: bool = False
    text_field: str | None = None
    id_field: str | None = None
    keep: Sequence[str] = ()
    entities: bool = False
    encoding: str | None = None

    @cached_property
    def _listing(self) -> tuple[list[Path], list[UnreadablePathError]]:
        errors: list[UnreadablePathError] = []
        files = [file for path in self.paths for file in find_files(path, None, errors.append)]
        files = [file for file in files if not is_standard_output(file)]
        return _select_readable(files, self.paths), errors

    @cached_property
    def files(self) -> list[Path]:
        """The files to read, except redirected standard output, then the unreadable paths."""
        files, errors = self._listing
        return files + [error.path for error in errors]

    def read(self, on_error: ErrorHandler = raise_error) -> Iterator[Record]:
        """Yield each document as a record with no triplets.

        on_error: receives the error of each record, file or directory that cannot be read.
        """
        if reserved := set(self.keep) & set(jsonl.OUTPUT_FIELDS):
            raise InputError(f"keep names '{min(reserved)}', a field that the output has already.")
        options = ReadOptions(
            texts_only=True,
            encoding=self.encoding,
            text_field=self.text_field,
            id_field=self.id_field,
            passthrough_fields=self.keep,
            split_lines=self.lines,
            require_entities=self.entities,
            on_error=on_error,
        )
        files, listing_errors = self._listing
        for listing_error in listing_errors:
            on_error(listing_error)
        for file in files:
            try:
                if is_archive(file):
                    with open_members(file) as members:
                        for member in _select_readable(members, ()):
                            yield from self._read_source(Source(member, member.stem, options))
                else:
                    yield from self._read_source(Source(file, file.stem, options))
            except (InputError, OSError) as error:
                on_error(error)

    def _read_source(self, source: Source) -> Iterator[Record]:
        on_error, record_count = source.options.on_error, 0
        suffixes = get_suffixes(texts_only=True)
        try:
            if source.path.is_file() and source.suffix not in ("", *suffixes):
                raise InputError(
                    f"{source.path}, line 1: not a kind of file that extract reads "
                    f"({', '.join(suffixes)})."
                )
            for record_count, record in enumerate(read_source(source), 1):
                try:
                    yield self._remove_annotations(record, f"{source.path}:{record_count}")
                except InputError as error:
                    on_error(error)
        except (InputError, OSError) as error:
            if on_error is raise_error or not record_count:
                on_error(error)
            else:
                on_error(InputError(f"{error} The rest of the file is not read."))

    def _remove_annotations(self, record: Record, default_id: str) -> Record:
        validate_length(record)
        record = Record(
            record.text,
            entities=tuple(record.iter_entities()) if self.entities else (),
            id=repair_file_name(record.id or default_id),
            source_location=repair_file_name(record.source_location),
            passthrough_fields={name: record.passthrough_fields.get(name) for name in self.keep},
        )
        return repair_record(record, None, Diagnostics()) if self.entities else record


def _select_readable[P: InputPath](files: list[P], named_paths: Sequence[Path]) -> list[P]:
    """Return the files that have a known suffix or are among named_paths, and log the others."""
    suffixes, named = get_suffixes(texts_only=True), set(map(str, named_paths))
    files = brat.remove_companions(files, texts_only=True)
    selected: list[P] = []
    unread: list[P] = []
    for file in files:
        (selected if file.suffix.lower() in suffixes or str(file) in named else unread).append(file)
    if unread and not selected:
        raise InputError(f"{unread[0].parent}: the directory has no {', '.join(suffixes)} file.")
    if unread:
        examples = ", ".join(sorted({file.suffix or file.name for file in unread})[:8])
        logger.warning(f"Files of other kinds are not read: {len(unread)} ({examples})")
    return selected


def read_texts(
    path: Path, text_field: str | None = None, *, encoding: str | None = None
) -> Iterator[Record]:
    """Yield the texts at path. A plain text file that path itself names has one text a line."""
    if path.suffix.lower() == ".spacy":  # with its entities, which a pipeline may need
        return Inputs([path], entities=True).read()
    return Inputs([path], lines=not path.is_dir(), text_field=text_field, encoding=encoding).read()
