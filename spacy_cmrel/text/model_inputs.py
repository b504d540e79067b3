"""What a model reads: a window, with its topic before each sentence as CMeIE writes it (肺炎@…)."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from .headings import find_topic_ranges
from .normalization import CharRange, NormalizedText, has_content
from .titles import MAX_TOPIC_LENGTH
from .windows import TOPIC_PREFIX, Window, iter_windows

TOPIC_SEPARATOR = "@"


class ModelInput(NamedTuple):
    """`text[i]` is at `positions[i]` in the normalized document; -1 is a topic's separator."""

    text: str
    positions: list[int]
    window: Window

    def to_document_range(self, span: CharRange) -> CharRange | None:
        """Return a span of `text` as positions in the normalized document.

        Return None if it is not contiguous there, or if the window's end may have split it.
        """
        positions = self.positions[span[0] : span[1]]
        mapped = (positions[0], positions[-1] + 1)
        is_contiguous = positions[0] >= 0 and positions == list(range(*mapped))
        return mapped if is_contiguous and self.window.excludes_split_boundaries(mapped) else None


def iter_model_inputs(
    normalized: NormalizedText,
    size: int,
    topics: Iterable[CharRange] | None = None,
    *,
    bridges: bool = False,
) -> Iterator[ModelInput]:
    """Yield inputs of at most size characters, which cover every letter and digit.

    topics: the topics' ranges in the source text. Default: found from its headings.
    bridges: as for `iter_windows`.
    """
    for section in find_topic_ranges(normalized.source, topics):
        if body := normalized.map_from_source((section.start, section.end)):
            topic = section.topic and normalized.map_from_source(section.topic)
            prefix = [*range(*topic)[: min(MAX_TOPIC_LENGTH, size // 3)], -1] if topic else []
            for window in iter_windows(normalized, size - len(prefix), body, bridges=bridges):
                if not has_content(text := normalized.text[window.start : window.end]):
                    continue
                if prefix:
                    yield _insert_topic(normalized, window, prefix, size)
                else:
                    yield ModelInput(text.rstrip(), list(range(window.start, window.end)), window)


def _insert_topic(
    normalized: NormalizedText, window: Window, prefix: list[int], size: int
) -> ModelInput:
    """Return the window with prefix before each sentence that has no topic, while size allows."""
    ends = normalized.sentence_ends
    inner_ends = ends[bisect_right(ends, window.start) : bisect_left(ends, window.end)]
    remaining, positions = size - (window.end - window.start), []
    for start, end in pairwise([window.start, *inner_ends, window.end]):
        if remaining >= len(prefix) and not TOPIC_PREFIX.match(normalized.text, start, end):
            positions += prefix
            remaining -= len(prefix)
        positions += range(start, end)
    text = "".join(normalized.text[i] if i >= 0 else TOPIC_SEPARATOR for i in positions)
    return ModelInput(text.rstrip(), positions, window)
