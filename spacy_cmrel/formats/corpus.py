"""Reading a labelled corpus in any format."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..annotations.record import Record
from ..annotations.schema import Schema
from ..errors import Diagnostics, InputError
from ..storage.archives import is_archive, open_members, split_archive_path
from ..storage.discovery import find_files
from ..storage.paths import InputPath, is_stream, repair_file_name
from . import brat
from .brat_configuration import CONFIGURATION_SUFFIX
from .reading import get_suffixes, read_source
from .registry import Format, get_reader
from .repair import repair_record
from .source import ReadOptions, Source

OTHER_FILES = "Files that are not in a corpus format, not read"
REPEATED_DOCUMENTS = "Documents in several files of an archive, read from the first with labels"
_TRAINING_SPLIT = re.compile(r"(?<![a-z])train", re.IGNORECASE)
_EVALUATION_SPLIT = re.compile(r"(?<![a-z])(?:dev|val|valid|test)(?![a-z])", re.IGNORECASE)


def find_corpus_files(path: Path) -> list[Path]:
    """Return the files of a corpus: of a brat document its .ann, and of a member its archive."""
    path, _ = split_archive_path(path)
    if is_stream(path):
        raise InputError(f"{path}: a corpus must be a file or a directory, not a pipe.")
    if path.suffix.lower() == ".txt" and path.is_file() and path.with_suffix(".ann").exists():
        return [path.with_suffix(".ann")]
    files = find_files(path, get_suffixes(texts_only=False))
    return brat.remove_companions(files, texts_only=False)


def read_corpus(
    path: Path,
    format: str | None = None,
    schema: Schema | None = None,
    diagnostics: Diagnostics | None = None,
    *,
    encoding: str | None = None,
    text_field: str | None = None,
) -> Iterator[Record]:
    """Yield the records of a corpus, with their offsets checked against their texts.

    path: a file, a directory, a zip archive, or a member of one, such as `data.zip/train.json`.
    format: the name of a format. None detects it from the content.
    schema: fills in missing labels.
    diagnostics: collects what was repaired or not used.
    encoding: the encoding of text files. None detects it.
    text_field: the field or column with the text, if it is not the format's own.
    """
    reader = get_reader(format) if format else None
    options = ReadOptions(
        encoding=encoding,
        text_field=text_field,
        schema=schema,
        diagnostics=diagnostics or Diagnostics(),
    )
    read = _read_archive if is_archive(split_archive_path(path)[0]) else _read_files
    is_empty = True
    for record in read(path, reader, options):
        is_empty = False
        yield repair_record(record, schema, options.diagnostics)
    if is_empty:
        raise InputError(f"{path}: the corpus is empty.")


def _build_source(path: InputPath, name: Path, options: ReadOptions) -> Source:
    return Source(path, repair_file_name(name.with_suffix("").as_posix()), options)


def _report_other_files(files: Iterable[InputPath], diagnostics: Diagnostics) -> None:
    known_suffixes = {*get_suffixes(texts_only=False), CONFIGURATION_SUFFIX}
    for file in files:
        if file.suffix.lower() not in known_suffixes:
            diagnostics.add(OTHER_FILES, str(file), file.suffix or "no suffix")


def _read_files(path: Path, format: Format[Any] | None, options: ReadOptions) -> Iterator[Record]:
    for file in find_corpus_files(path):
        name = file.relative_to(path) if path.is_dir() else Path(file.name)
        yield from read_source(_build_source(file, name, options), format)
    if path.is_dir():
        _report_other_files(find_files(path, None), options.diagnostics)


def _validate_single_split(members: list[zipfile.Path]) -> None:
    """Refuse to merge a training set with its evaluation sets, which would invalidate scores."""
    evaluation = [member for member in members if _EVALUATION_SPLIT.search(member.at)]
    training = [m for m in members if _TRAINING_SPLIT.search(m.at) and m not in evaluation]
    if training and evaluation:
        raise InputError(
            "The archive has both training and evaluation files. Name one of them, such as "
            f"{training[0]} or {evaluation[0]}."
        )


def _read_archive(path: Path, format: Format[Any] | None, options: ReadOptions) -> list[Record]:
    """Return each document once, though doccano's export repeats it for every annotator."""
    records: list[Record] = []
    first_seen: dict[tuple[str, str], tuple[str, int]] = {}  # the member, and the record's index
    suffixes = get_suffixes(texts_only=False)
    with open_members(*split_archive_path(path)) as members:
        _report_other_files(members, options.diagnostics)
        members = [
            m for m in members if m.suffix.lower() in suffixes and m.stem.lower() != "readme"
        ]
        _validate_single_split(members)
        for member in brat.remove_companions(members, texts_only=False):
            for record in read_source(_build_source(member, Path(member.at), options), format):
                key = record.id, record.text
                first_member, index = first_seen.setdefault(key, (member.at, len(records)))
                if not record.id or first_member == member.at:
                    records.append(record)
                    continue
                options.diagnostics.add(REPEATED_DOCUMENTS, record.source_location, record.id)
                if record.labelled and not any(records[index].iter_entities()):
                    records[index] = record
    return records


def label_entity_corpus(corpus: Iterable[Record]) -> list[Record]:
    """Return the records. If none lists its triplets, those that have entities are labelled."""
    records = list(corpus)
    if any(record.labelled for record in records):
        return records
    return [replace(record, labelled=bool(record.entities)) for record in records]
