"""What a format's `detect` and `read` receive: one file, or one value of a JSON file."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import IO, Any, NamedTuple

from ..annotations.schema import Schema
from ..errors import Diagnostics, ErrorHandler, InputError, raise_error
from ..storage.decoding import decode_lines, detect_encoding, open_binary, validate_encoding
from ..storage.json_values import starts_like_json
from ..storage.paths import InputPath, is_stream

_HEAD_LINE_COUNT = 200


@dataclass(frozen=True)
class ReadOptions:
    """How to read each file of a corpus or of a job's inputs.

    texts_only: the caller ignores triplets, so a reader need not parse them.
    encoding: the encoding of text files. None detects it.
    text_field, id_field: the field or column with the text, and with the document's id.
    passthrough_fields: the fields or columns to copy into `Record.passthrough_fields`.
    split_lines: each line of a plain text file is a document.
    require_entities: with texts_only, each document must list its entities.
    schema: the labels and predicates, for a format that cannot be parsed without them.
    diagnostics: collects what was repaired or not used.
    on_error: receives the error of each record that cannot be read.
    """

    texts_only: bool = False
    encoding: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    passthrough_fields: Sequence[str] = ()
    split_lines: bool = False
    require_entities: bool = False
    schema: Schema | None = None
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    on_error: ErrorHandler = raise_error

    def __post_init__(self) -> None:
        validate_encoding(self.encoding)


@dataclass(frozen=True)
class Source:
    """One file to read.

    path: a file, a member of a zip archive, or a pipe. Read it through the methods here.
    name: its path inside the corpus, without the suffix, from which ids are built.
    """

    path: InputPath
    name: str
    options: ReadOptions

    @property
    def suffix(self) -> str:
        """The file's suffix, in lower case."""
        return self.path.suffix.lower()

    @cached_property
    def _stream_content(self) -> bytes:
        with open_binary(self.path) as stream:
            return stream.read()

    def open(self) -> IO[bytes]:
        """Return a seekable binary file. A pipe is buffered, so it can be opened repeatedly."""
        return io.BytesIO(self._stream_content) if is_stream(self.path) else self.path.open("rb")

    @cached_property
    def _encoding(self) -> str:
        with self.open() as file:
            return self.options.encoding or detect_encoding(file, str(self.path))

    def read_lines(self, on_error: ErrorHandler | None = None) -> Iterator[str]:
        """Yield the decoded lines with their endings. on_error defaults to that of the options."""
        with self.open() as file:
            yield from decode_lines(
                file, str(self.path), on_error or self.options.on_error, self._encoding
            )

    @cached_property
    def magic_bytes(self) -> bytes:
        """The first 16 bytes."""
        with self.open() as file:
            return file.read(16)

    @cached_property
    def head(self) -> str:
        """The first lines that are not blank. Those that cannot be decoded are omitted."""
        lines: list[str] = []
        with suppress(InputError):  # reading the file will report it
            decoded = self.read_lines(lambda error: None)
            lines.extend(islice(filter(str.strip, decoded), _HEAD_LINE_COUNT))
        return "".join(lines)

    @property
    def is_json(self) -> bool:
        """Whether the content starts like JSON objects, in lines or in an array."""
        return starts_like_json(self.head)


class JsonValue(NamedTuple):
    """One line of JSON lines, or one item of a top-level array.

    source_location: the file and line, for messages.
    default_id: the file's name and the value's number, for a corpus with no ids of its own.
    """

    data: Any
    source_location: str
    default_id: str
    options: ReadOptions

    def has_keys(self, *keys: str) -> bool:
        """Return whether the value is an object with all of keys."""
        return isinstance(self.data, dict) and all(key in self.data for key in keys)
