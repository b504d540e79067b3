"""Text as the models read it, with the source offset of each character."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .characters import HAN, INVISIBLE, normalize_characters

CharRange = tuple[int, int]

MAX_ITEM_LENGTH = 10  # characters in a line that is an item of a list
_GAP = re.compile(f"[{INVISIBLE} \n]+")
_HAN = re.compile(f"[{HAN}]")
_ITEM = rf"[^\n。!?,;]{{1,{MAX_ITEM_LENGTH}}}"
_ITEM_BEFORE = re.compile(rf"(?:(?P<after_another>:|\n{_ITEM}) ?)?\n{_ITEM}\Z")
_ITEM_AFTER = re.compile(rf"{_ITEM}\n")
_FIELD_OR_BULLET = re.compile(rf"[{HAN}]{{2,6}}:|[-*•·【]|\(?[0-9]{{1,2}}[.、)](?![0-9])")
# Databases export 。 as a dot. A dot in a number, or after a list item's digit, ends no sentence.
_DOT = rf"(?:(?<=[{HAN})%])|(?<=[0-9a-z]{{2}})(?=\.[ ]?[{HAN}]))\.(?![0-9])"
_SENTENCE_END = re.compile(rf"""(?=[。!?.\n])(?:(?:[。!?]+|{_DOT})["')」』]*\s?|\n)""")


@dataclass(frozen=True)
class NormalizedText:
    """A text in which `text[i]` represents `source[offsets[i]]`. A newline ends a paragraph."""

    source: str
    text: str
    offsets: NDArray[np.intp]

    def map_to_source(self, span: CharRange) -> CharRange:
        """Return the range of `source` that a non-empty span of `text` represents."""
        return int(self.offsets[span[0]]), int(self.offsets[span[1] - 1]) + 1

    def map_from_source(self, span: CharRange) -> CharRange | None:
        """Return the range of `text` for a span of `source`, stripped; None if it is blank."""
        start, end = self.offsets.searchsorted(span).tolist()
        inside = self.text[start:end]
        start += len(inside) - len(inside.lstrip())
        return (start, start + len(inside.strip())) if inside.strip() else None

    def get_surface_form(self) -> str:
        """Return `source` without invisible characters or line breaks inside words."""
        characters = (self.source[offset] for offset in self.offsets)
        return "".join(" " if char.isspace() else char for char in characters)

    def get_sentence_range(self, position: int) -> CharRange:
        """Return the range of `text` of the sentence that contains position."""
        index = bisect_right(self.sentence_ends, position)
        return self.sentence_ends[index - 1] if index else 0, self.sentence_ends[index]

    @cached_property
    def sentence_ends(self) -> list[int]:
        """The end position of each sentence in `text`. The last is the length of `text`."""
        ends = [match.end() for match in _SENTENCE_END.finditer(self.text)]
        return ends if ends[-1:] == [len(self.text)] else [*ends, len(self.text)]


def normalize_text(text: str) -> NormalizedText:
    """Return text with canonical characters, and at most one character for a run of whitespace.

    Invisible characters are removed. See `normalize_characters` for the canonical forms.
    """
    characters = normalize_characters(text)
    keep_mask = np.ones(len(text), dtype=bool)

    def replace_gap(gap: re.Match[str]) -> str:
        start, end = gap.span()
        replacement = _get_gap_replacement(characters, start, end)
        keep_mask[start + len(replacement) : end] = False
        return replacement

    return NormalizedText(text, _GAP.sub(replace_gap, characters), np.flatnonzero(keep_mask))


def _get_gap_replacement(text: str, start: int, end: int) -> str:
    """Return the zero or one characters that replace the whitespace at `text[start:end]`."""
    gap, before, after = text[start:end], text[max(start - 1, 0) : start], text[end : end + 1]
    if not (before and after and gap.strip(INVISIBLE)):
        return ""
    break_count = gap.count("\n")
    if break_count > 1 or (break_count and before in "。!?"):
        return "\n"
    if not break_count or not _HAN.search(before + after):
        return " "
    # Chinese has no spaces, so a single line break may be inside a word, as in a PDF.
    # Before a field or a bullet, or in a list of short lines, it separates as a comma does.
    item = _ITEM_BEFORE.search(text, max(start - 2 * MAX_ITEM_LENGTH - 3, 0), start)
    is_in_list = item and (item["after_another"] or _ITEM_AFTER.match(text, end))
    is_separator = is_in_list or _FIELD_OR_BULLET.match(text, end)
    return "," if is_separator and (before.isalnum() or before in ")%") else ""


def has_content(text: str) -> bool:
    """Return whether text contains a letter or a digit."""
    return any(map(str.isalnum, text))


def find_occurrences(substring: str, text: str) -> Iterator[CharRange]:
    """Yield the range of each occurrence of substring in text, including overlapping ones."""
    start = text.find(substring) if substring else -1
    while start >= 0:
        yield start, start + len(substring)
        start = text.find(substring, start + 1)
