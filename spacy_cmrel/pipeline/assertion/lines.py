"""Telling the line breaks that end a clause from those that a page's width caused."""

import re
from collections.abc import Iterable

import numpy as np

from ...text.normalization import CharRange, NormalizedText

MAX_SHORT_LINE_LENGTH = 20  # a line of at most this length was ended by its writer
_LINE_BREAK = re.compile(r"[\n\r\v\f\x85\u2028\u2029]\s*")
_OPEN_LIST = re.compile(r"(?:[、和及或与]|(?:否认|考虑|未见|如有|以下..):|(?<!:)否认)\Z")
# The end of a line that stops after a cue, or after the first character of a list's item.
_OPEN_PHRASE = re.compile(
    r"(?:(?<!:)(?:无|否认?|未见?|不伴?|没有?|考虑)(?:明显?|任何)?|[、和及或与无]\w)\Z"
)
_CONTINUATION = tuple("、和及或与等史")


def restore_line_breaks(normalized: NormalizedText, spans: Iterable[CharRange]) -> NormalizedText:
    """Return normalized with a newline at each line break that ends a clause.

    spans: the entities' ranges in the source. A line break inside one ends nothing.
    """
    source, text, offsets = normalized.source, normalized.text, normalized.offsets
    line_breaks = list(_LINE_BREAK.finditer(source))
    if not line_breaks:
        return normalized
    inside_entity, entity_ends = bytearray(len(source)), set()
    for start, end in spans:
        inside_entity[start:end] = b"\1" * (end - start)
        entity_ends.add(end)
    characters, insertions, line_start = list(text), {}, 0
    for match in line_breaks:
        line = source[line_start : match.start()].rstrip()
        line_end, line_start = line_start + len(line), match.end()
        position = int(offsets.searchsorted(line_end))
        if not 0 < position < len(text) or inside_entity[match.start()]:
            continue
        tail = text[max(position - 8, 0) : position]
        is_wrapped = len(line) > MAX_SHORT_LINE_LENGTH and (
            text.startswith(_CONTINUATION, position)
            or (line_end not in entity_ends and _OPEN_PHRASE.search(tail))
        )
        if is_wrapped or _OPEN_LIST.search(tail):
            continue
        if offsets[position] < match.end():  # normalization left a separator for this break
            characters[position] = "\n"
        else:
            characters[position] = "\n" + characters[position]
            insertions[position] = match.start()
    offsets = np.insert(offsets, list(insertions), list(insertions.values()))
    return NormalizedText(source, "".join(characters), offsets)
