"""The size of a lesion."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from ...text.normalization import CharRange
from .attribute import SIZE, Attribute
from .patterns import compile_pattern

MAX_DISTANCE = 60  # characters between a lesion and its size
CONTEXT_LENGTH = 16  # characters before a size or a lesion that are searched for a cue

_SIZE = compile_pattern("<size>")
_LESION = compile_pattern("<lesion>")
_DISTANCE = compile_pattern("<distance_cue>$")
_ABSENT = compile_pattern("<absent_cue>$")
_LEADING_GAP = compile_pattern("<leading_size_gap>")
_TRAILING_GAP = compile_pattern("<trailing_size_gap>")
_SIZE_CONJUNCTION = compile_pattern(" ?[、,及和与]约? ?")
_SIZE_END = compile_pattern("<size_end>")


def find_lesion_sizes(text: str, spans: Sequence[CharRange]) -> Iterator[Attribute]:
    """Yield the sizes of the lesions among spans, which are sorted ranges of normalized text."""
    lesions = [span for span in spans if _LESION.search(text, *span)]
    if not lesions:
        return
    previous = None
    for size in _SIZE.finditer(text):
        start, end = size.span()
        if _DISTANCE.search(_get_left_context(text, start)):
            continue
        index = bisect_left(lesions, (start, start))
        if index < len(lesions) and _is_before_lesion(text, end, lesions[index]):
            subject = lesions[index]
        elif not _SIZE_END.match(text, end):
            continue
        elif previous and _SIZE_CONJUNCTION.fullmatch(text, previous.value[1], start):
            subject = previous.subject
        elif index and _is_after_lesion(text, start, lesions[index - 1]):
            subject = lesions[index - 1]
        else:
            continue
        previous = Attribute(subject, SIZE, (start, end))
        yield previous


def _get_left_context(text: str, position: int) -> str:
    return text[max(position - CONTEXT_LENGTH, 0) : position]


def _is_before_lesion(text: str, size_end: int, lesion: CharRange) -> bool:
    return size_end <= lesion[0] and bool(_LEADING_GAP.fullmatch(text, size_end, lesion[0]))


def _is_after_lesion(text: str, size_start: int, lesion: CharRange) -> bool:
    return (
        0 <= size_start - lesion[1] <= MAX_DISTANCE
        and bool(_TRAILING_GAP.fullmatch(text, lesion[1], size_start))
        and not _ABSENT.search(_get_left_context(text, lesion[0]))
    )
