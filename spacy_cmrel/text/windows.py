"""Splitting a long text into windows that an encoder can take."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..errors import InputError
from .normalization import CharRange, NormalizedText

MIN_SIZE = 16
MAX_OVERLAP = 100
TOPIC_PREFIX = re.compile("[^@,。]{1,40}@(?![a-z0-9-]+\\.[a-z])")  # as in CMeIE; no e-mail address


class Window(NamedTuple):
    """A range of positions in a normalized text, and whether each end splits a sentence.

    bridged_boundary: set only in a bridge, a window that repeats the sentences on either side of
        this position, where one window ends and the next starts.
    """

    start: int
    end: int
    starts_mid_sentence: bool
    ends_mid_sentence: bool
    bridged_boundary: int | None = None

    def excludes_split_boundaries(self, span: CharRange) -> bool:
        """Return whether span avoids the ends that split a sentence, and so perhaps a word."""
        at_start, at_end = span[0] == self.start, span[1] == self.end
        return not (self.starts_mid_sentence and at_start or self.ends_mid_sentence and at_end)


def validate_size(size: int) -> int:
    """Return size, a window's maximum length. Raise InputError if it is under MIN_SIZE."""
    if size < MIN_SIZE:
        raise InputError(f"window must be at least {MIN_SIZE} characters; got {size}.")
    return size


def iter_windows(
    normalized: NormalizedText, size: int, span: CharRange | None = None, *, bridges: bool = False
) -> Iterator[Window]:
    """Yield windows of at most size characters that cover the text, each within one paragraph.

    span: the range to cover. Default: all of the text.
    bridges: let groups of sentences meet with a bridge between them, instead of overlapping.
        Either way, two adjacent sentences of one topic share a window.
    """
    start, end = span or (0, len(normalized.text))
    while start < end:
        paragraph_end = normalized.text.find("\n", start, end) + 1 or end
        yield from _iter_paragraph_windows(normalized, size, start, paragraph_end, bridges)
        start = paragraph_end


def _iter_paragraph_windows(
    normalized: NormalizedText, size: int, start: int, end: int, bridges: bool
) -> Iterator[Window]:
    """Yield the windows of groups of two sentences, or of as many as fit a third of size.

    Models learn from a sentence or two, and lose half their F1 when they read more at once.
    A group also ends where the sentences' topic prefix changes, starts or stops.
    """
    ends = normalized.sentence_ends
    boundaries = [start, *ends[bisect_right(ends, start) : bisect_left(ends, end)], end]
    first, topic = 0, ""
    if len(boundaries) <= 3:  # two sentences stay together, whatever their prefixes
        boundaries = [start, end]
    for i, (left, right) in enumerate(pairwise(boundaries)):
        match = TOPIC_PREFIX.match(normalized.text, left, right)
        if (prefix := match[0] if match else "") != topic:
            if i > first:
                yield from _split_group(normalized, size, boundaries[first], left)
            first, topic = i, prefix
        elif i - first >= 2 and right - boundaries[first] > size // 3:
            yield from _split_group(normalized, size, boundaries[first], left)
            if bridges:
                yield _make_bridge(size, boundaries[i - 1], left, right)
            first = i if bridges else i - 1
    yield from _split_group(normalized, size, boundaries[first], end)


def _make_bridge(size: int, start: int, boundary: int, end: int) -> Window:
    """Return the part of two sentences that is nearest their boundary and fits size."""
    window_start = max(start, boundary - max(size // 2, size - (end - boundary)))
    window_end = min(end, window_start + size)
    return Window(window_start, window_end, window_start > start, window_end < end, boundary)


def _split_group(normalized: NormalizedText, size: int, start: int, end: int) -> Iterator[Window]:
    """Yield overlapping windows of a group, each ending with a sentence if one ends nearby."""
    ends, overlap = normalized.sentence_ends, min(MAX_OVERLAP, size // 3)
    covered, starts_mid_sentence = start, False
    while end - start > size:
        limit = start + size
        last = bisect_right(ends, limit) - 1
        ends_mid_sentence = last < 0 or ends[last] <= max(covered, start + size // 2)
        covered = limit if ends_mid_sentence else ends[last]
        yield Window(start, covered, starts_mid_sentence, ends_mid_sentence)
        start = covered - overlap
        sentence_start = ends[bisect_left(ends, start)]
        # After a split sentence, only the whole overlap is sure to hold an entity that was split.
        starts_mid_sentence = sentence_start != start and (
            ends_mid_sentence or sentence_start >= covered
        )
        if not starts_mid_sentence:
            start = sentence_start
    yield Window(start, end, starts_mid_sentence, False)
