"""Reading text from files and pipes."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import chardet

from ..errors import ErrorHandler, InputError, raise_error
from .paths import STANDARD_STREAM, InputPath, is_stream

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs"]
_SAMPLE_SIZE = 1 << 20
_SURROGATE = re.compile("[\ud800-\udfff]")
_CHINESE_WORD = re.compile("[\u4e00-\u9fff]{2}")
# A short text in GB18030 can be valid UTF-8 too, in which it has only two-byte characters.
_AMBIGUOUS_UTF8 = re.compile(rb"(?:[\xc2-\xdf][\x80-\xbf]){2}")
_LONG_UTF8_CHARACTER = re.compile(rb"[\xe0-\xff]")


def open_binary(path: InputPath) -> IO[bytes]:
    """Return a seekable binary file with the content of path, which may be a pipe or `-`."""
    if not is_stream(path):
        return path.open("rb")
    with sys.stdin.buffer if path == STANDARD_STREAM else path.open("rb") as pipe:
        return io.BytesIO(pipe.read())


def validate_encoding(encoding: str | None) -> None:
    """Raise InputError unless encoding is None or the name of a text encoding."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(
            f"encoding must be a name such as utf-8, gb18030 or big5; got '{encoding}'."
        ) from None


def detect_encoding(file: IO[bytes], name: str) -> str:
    """Return the encoding of a seekable file. If it is unclear, raise InputError with name."""
    sample = file.read(_SAMPLE_SIZE)
    file.seek(0)
    result = chardet.detect(
        sample,
        max_bytes=_SAMPLE_SIZE,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
    )
    encoding = (result["encoding"] or "utf-8").lower()
    if not result["encoding"] and b"\0" in sample:
        cause, choices = "not text, or UTF-16 with no byte order mark", "utf-16-le"
    elif encoding.startswith("big5"):  # a short text in GB18030 can look the same
        cause, choices = "the encoding seems to be Big5", "big5 or gb18030"
    elif (
        encoding == "utf-8"
        and _AMBIGUOUS_UTF8.search(sample)
        and not _LONG_UTF8_CHARACTER.search(sample)
    ):
        cause, choices = "the encoding is ambiguous", "gb18030 or utf-8"
    else:
        return encoding.removesuffix("-sig")
    raise InputError(f"{name}, line 1: {cause}. Set encoding to {choices}, or save it as UTF-8.")


def _is_chinese_utf8(line: str, encoding: str) -> bool:
    """Return whether the bytes of line are Chinese in UTF-8, which GB18030 often accepts too."""
    with suppress(UnicodeError):
        return bool(_CHINESE_WORD.search(line.encode(encoding, "surrogateescape").decode()))
    return False


def decode_lines(
    file: IO[bytes], name: str, on_error: ErrorHandler, encoding: str
) -> Iterator[str]:
    """Yield the lines of a binary file, as `read_lines` does. Messages call the file name."""
    invalid = (
        f"not text in {encoding.upper()}. The file is cut off, damaged, or in another encoding."
    )
    is_unicode = encoding.lower().startswith("utf")
    line_number = 0
    try:
        lines = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
        for line_number, line in enumerate(lines, 1):
            if not is_unicode and _is_chinese_utf8(line, encoding):
                cause = f"text in UTF-8, in a file read as {encoding.upper()}. Use one encoding."
            elif _SURROGATE.search(line):
                cause = invalid
            else:
                yield line.removeprefix("\ufeff") if line_number == 1 else line
                continue
            on_error(InputError(f"{name}, line {line_number}: {cause}"))
            yield "\n"
    except UnicodeError:
        raise InputError(f"{name}, line {line_number + 1}: {invalid}") from None


def read_lines(
    path: InputPath, on_error: ErrorHandler = raise_error, encoding: str | None = None
) -> Iterator[str]:
    """Yield the lines of a file or pipe, with their endings unchanged.

    on_error: receives the error of each line that cannot be decoded, which is yielded as empty.
    encoding: None detects it.
    """
    with open_binary(path) as file:
        encoding = encoding or detect_encoding(file, str(path))
        yield from decode_lines(file, str(path), on_error, encoding)


def read_text(path: InputPath, encoding: str | None = None) -> str:
    """Return the decoded content of a file or pipe. If encoding is None, it is detected."""
    return "".join(read_lines(path, encoding=encoding))
