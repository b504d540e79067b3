"""The results of laboratory tests and vital signs."""

from collections.abc import Iterable, Iterator, Sequence

from ...text.normalization import CharRange, NormalizedText
from .attribute import RESULT, Attribute
from .line_breaks import has_line_break
from .patterns import build_word_pattern, compile_pattern

MAX_LIST_LENGTH = 12  # tests that share one result
CONTEXT_LENGTH = 8  # characters before a name that are searched for a word boundary

_GAP = compile_pattern("<result_gap>")
_RESULT = compile_pattern("<result>")
_QUALITATIVE_RESULT = compile_pattern("<qualitative_result>")
_NEXT_RESULT = compile_pattern("<result_change>(<result>)")
_LIST_MARKER = compile_pattern("<list_marker>")
_CONJUNCTION = compile_pattern(" ?(?:[、/和及与]|以及) ?")
_ENUMERATION = compile_pattern(" ?(?:分别|依次)[为是:]* ?")
_ENUMERATION_SEPARATOR = compile_pattern(" ?[、,和及与] ?")
_NAME_BOUNDARY = compile_pattern("<test_name_boundary>$")


class TestFinder:
    """Finds the names of common tests and vital signs, where a result follows them."""

    __test__ = False  # pytest would collect a class with this name

    def __init__(self, extra_names: Sequence[str]) -> None:
        """extra_names: normalized names to find, besides those of patterns.yml."""
        names = "|".join(filter(None, [build_word_pattern(extra_names), "<test_name>"]))
        self.pattern = compile_pattern(
            "(?P<vital_sign><vital_sign>)"
            f"|<specimen>?(?:(?:{names})<test_suffix>?(?=<result_gap><result>|<result_list>)"
            "|<ambiguous_test_name><test_suffix>?(?=<result_gap><quantity_with_unit>))"
        )

    def find_names(self, text: str, *, exclude: Iterable[CharRange]) -> Iterator[CharRange]:
        """Yield the range of each name in the normalized text that overlaps none in exclude."""
        excluded = {position for span in exclude for position in range(*span)}
        for match in self.pattern.finditer(text):
            start, end = match.span()
            # An unknown word before the name may be part of it, as in 胆汁淀粉酶.
            is_whole_name = match["vital_sign"] or _NAME_BOUNDARY.search(
                text[max(start - CONTEXT_LENGTH, 0) : start]
            )
            if is_whole_name and excluded.isdisjoint(range(start, end)):
                yield start, end


def find_test_results(
    normalized: NormalizedText, spans: Sequence[CharRange]
) -> Iterator[Attribute]:
    """Yield the results of the tests at spans, which are sorted and do not overlap."""
    text = normalized.text
    coordinated: list[CharRange] = []  # this test, and those listed directly before it
    for index, span in enumerate(spans):
        if not (coordinated and _CONJUNCTION.fullmatch(text, coordinated[-1][1], span[0])):
            coordinated = []
        coordinated = [*coordinated[1 - MAX_LIST_LENGTH :], span]
        limit = spans[index + 1][0] if index + 1 < len(spans) else len(text)
        # A slice, so that lookarounds do not see the letters and digits of a test's name.
        segment = text[span[1] : limit]
        for subject, (start, end) in _parse_results(segment, coordinated, text):
            start, end = span[1] + start, span[1] + end
            if not (_LIST_MARKER.match(text, start) and has_line_break(normalized, span[1], start)):
                yield Attribute(subject, RESULT, (start, end))


def _parse_results(
    segment: str, tests: Sequence[CharRange], text: str
) -> Iterator[tuple[CharRange, CharRange]]:
    """Yield each test's range in text with its result's range in segment, which follows tests."""
    if enumeration := _ENUMERATION.match(segment):
        values = list(_iter_enumerated_results(segment, enumeration.end()))
        if len(values) == len(tests):
            yield from zip(tests, values, strict=True)
        return
    gap = _GAP.match(segment)
    if not (gap and (result := _RESULT.match(segment, gap.end()))):
        return
    if _QUALITATIVE_RESULT.fullmatch(result[0]):
        is_shared = "均" in gap[0] or result[0][0].isalpha()
        yield from ((test, result.span()) for test in (tests if is_shared else tests[-1:]))
    elif text.endswith("/", 0, tests[-1][0]):
        return  # ALT/AST 0.8 is a ratio, and ALT/AST 40/50 is two results
    else:
        yield tests[-1], result.span()
    while result := _NEXT_RESULT.match(segment, result.end()):
        yield tests[-1], result.span(1)


def _iter_enumerated_results(segment: str, position: int) -> Iterator[CharRange]:
    while result := _RESULT.match(segment, position):
        yield result.span()
        if not (separator := _ENUMERATION_SEPARATOR.match(segment, result.end())):
            return
        position = separator.end()
