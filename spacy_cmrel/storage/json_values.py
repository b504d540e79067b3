"""Reading and writing the values of a JSON file, in lines or an array, and an object's fields."""

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from ..errors import ErrorHandler, InputError, raise_error
from .paths import InputPath

_JSON_START = re.compile(r'[\s\[]*\{\s*["}]|\s*\[\s*\]?\s*\Z')
_SEPARATOR = re.compile(r"[\s,\ufeff]*")  # concatenated files keep their byte order marks
_SURROGATE = re.compile("[\ud800-\udfff]")
_INTEGER = re.compile(r"[0-9]{1,15}(\.0+)?")
_DECODER = json.JSONDecoder(strict=False)
_TYPE_NAMES = {
    bool: "true or false",
    str: "a string",
    list: "a list",
    dict: "an object",
    int: "an integer",
    float: "a number",
}
REQUIRED: Any = object()


class FieldError(InputError):
    """An invalid field of one object or row. The caller adds the file and line."""


def get_field(data: Any, key: str, types: type | tuple[type, ...], default: Any = REQUIRED) -> Any:
    """Return data[key], or default if it is missing or null. Raise FieldError for other types."""
    if not isinstance(data, dict):
        raise FieldError(f"expected an object with '{key}', not {type(data).__name__}")
    value = data.get(key)
    if value is None:
        if default is REQUIRED:
            raise FieldError(f"'{key}' is missing (the fields are: {', '.join(data) or 'none'})")
        return default
    types = types if isinstance(types, tuple) else (types,)
    if int in types and not isinstance(value, types) and _INTEGER.fullmatch(str(value)):
        return int(float(value))  # as pandas and spreadsheets write it: 4.0 or "4"
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        expected = " or ".join(_TYPE_NAMES[t] for t in types if t in _TYPE_NAMES)
        raise FieldError(f"'{key}' must be {expected}; got {_TYPE_NAMES.get(type(value))}")
    return _validate_string(key, value) if isinstance(value, str) else value


def _validate_string(key: str, value: str) -> str:
    if _SURROGATE.search(value):
        raise FieldError(f"'{key}' holds half of a surrogate pair, which is no character")
    return value


def get_id(data: Any, key: str = "id") -> str:
    """Return the string or number at data[key] as a string, which is empty if there is none."""
    value = get_field(data, key, (str, int, float), "")
    if isinstance(value, float):  # as pandas writes a column of integers with a missing value
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return str(value)


def get_score(data: Any) -> float:
    """Return data["score"], which defaults to 1. Raise FieldError unless it is in [0, 1]."""
    score: float = get_field(data, "score", (float, int), 1.0)
    if not 0 <= score <= 1:
        raise FieldError(f"'score' must be a number in [0, 1]; got {score}")
    return score


def get_strings(data: Any, key: str) -> list[str]:
    """Return the list of strings at data[key], which is empty if the field is missing."""
    values = get_field(data, key, list, [])
    if not all(isinstance(value, str) for value in values):
        raise FieldError(f"'{key}' must be a list of strings; got {values}")
    return [_validate_string(key, value) for value in values]


def get_offsets(data: Any, start_key: str, end_key: str, text_length: int) -> tuple[int, int]:
    """Return an entity's offsets. They may be outside the text if `text` allows their repair."""
    start, end = get_field(data, start_key, int), get_field(data, end_key, int)
    if not data.get("text") and not 0 <= start < end <= text_length:
        raise FieldError(f"an entity's offsets, {start} to {end}, are outside the text")
    return start, end


def sanitize_value(key: str, value: Any) -> Any:
    """Return the value of the field key in a form that is valid JSON: NaN and Infinity are None."""
    if isinstance(value, dict):
        return {_validate_string(key, k): sanitize_value(key, v) for k, v in value.items()}
    if isinstance(value, list):
        return [sanitize_value(key, item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return _validate_string(key, value) if isinstance(value, str) else value


def get_other_fields(data: dict[str, Any], known_keys: Collection[str]) -> dict[str, Any]:
    """Return the sanitized fields of data whose keys are not among known_keys."""
    return {
        _validate_string("a field name", key): sanitize_value(key, value)
        for key, value in data.items()
        if key not in known_keys
    }


def dump_json_line(data: Any) -> str:
    """Return data as JSON that is one line also for readers that split at Unicode's separators."""
    line = json.dumps(data, ensure_ascii=False)
    for char in "\x85\u2028\u2029":
        line = line.replace(char, f"\\u{ord(char):04x}")
    return line


def write_json_lines(values: Iterable[Any], stream: TextIO) -> None:
    """Write each of values to stream as one line of JSON."""
    stream.writelines(dump_json_line(value) + "\n" for value in values)


def starts_like_json(text: str) -> bool:
    """Return whether text starts like a JSON object with a key, or like an array of objects."""
    return bool(_JSON_START.match(text))


def iter_json_values(
    path: InputPath, lines: Iterable[str], on_error: ErrorHandler = raise_error
) -> Iterator[tuple[int, Any]]:
    """Yield the line number and each top-level value, or each item of a top-level array.

    path: names the file in messages.
    on_error: receives the error of each invalid line of JSON lines.
    """
    numbered_lines, is_first = enumerate(lines, 1), True
    for line_number, line in numbered_lines:
        if is_first and (line.lstrip().startswith("[") or line.strip() == "{"):
            text = "".join(chain([line], (later_line for _, later_line in numbered_lines)))
            yield from _decode_values(path, text, line_number)
        elif line.strip():
            is_first = False
            try:
                yield from _decode_values(path, line.rstrip(), line_number)
            except InputError as error:
                on_error(error)


def _decode_values(path: InputPath, text: str, first_line: int) -> Iterator[tuple[int, Any]]:
    line, position, previous_position, in_array = first_line, 0, 0, False
    try:
        while (position := _SEPARATOR.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", previous_position, position)
            previous_position = position
            if text[position] == ("]" if in_array else "["):
                in_array, position = not in_array, position + 1
            else:
                value, position = _DECODER.raw_decode(text, position)
                yield line, value
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {first_line + error.lineno - 1}: not valid JSON at column {error.colno} "
            f"({error.msg.removesuffix(' at')}). The file is cut off or of another kind."
        ) from None
    except RecursionError, ValueError:
        raise InputError(f"{path}, line {line}: JSON too deep, or a number too long.") from None
    if in_array:
        raise InputError(f"{path}, line {line}: the JSON array never closes. The file is cut off.")
