"""Finding the entities in the scope of each cue."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from ...text.normalization import CharRange, NormalizedText
from .patterns import ENTITY, Cue

MAX_GAP_LENGTH = 6  # characters between an entity and a backward cue
_ENTITY_RUN = re.compile(f"{ENTITY}+")
# Words directly after a cue that would end a scope anywhere else, as 有 does in 否认有高血压.
_FILLER = re.compile(
    r"(?:(?:患者|病人|患儿|目前|既往|曾经?|明显|合并|同时|仍|伴|患|\w{1,3}[前时中]){0,3}(?:有|为|系|存在)"
    r"|(?<=考虑)患者|立[即刻]|即刻|常规|首选|给予|建议){1,3}"
)
_JOINER = re.compile(r"(?P<suffix>[^、和及或与/,0-9+]{0,4})[、和及或与/,].{0,6}")
# The end of an item that has a result of its own, and so takes none from a cue of its list.
_RESULT = re.compile(
    r"(?:阳性|[+±]|\(有|明显|正常|如常|存在|尚?可|[差好佳清]|清[醒楚]|一般|加重|减轻|好转|缓解|[升增偏]高|降低"
    r"|[0-9一两三半数]余?(?:[天日周月年次]|小时)余?)\)?\Z"
)
_BARE_ITEMS = re.compile(
    rf",{ENTITY}+(?:[、和及或]{ENTITY}+)*(?=(?P<list_end>等|病?史|,(?:无|不伴|否认))|[,;。\n]|$)"
)
_COMMA_LIST_CUES = ("否认",)  # their second item after a comma is never a new clause
_SAME_RELATIVE = re.compile(
    r",(?=并|后|长期|曾|已|行|死于|因|于?[0-9]+岁|口服|服|现服|目前服|予|接受|合并|伴)"
)
_PRESENT_TIME = re.compile(
    r"[,;。!?\n]|现在?(?<![出发表]现)|目前|近[0-9一两半来期日]|[本此这]次|今"
)


class ScopeFinder:
    """Assigns cues to the entities of one text.

    normalized: the text. masked_text: the same with entities and pseudo-cues masked.
    spans: the entities' ranges in it.
    """

    def __init__(
        self, normalized: NormalizedText, masked_text: str, spans: Iterable[CharRange]
    ) -> None:
        self.normalized = normalized
        self.masked_text = masked_text
        self.by_start = sorted(spans)
        self.by_end = sorted(self.by_start, key=lambda span: span[1])
        self.runs = [match.span() for match in _ENTITY_RUN.finditer(masked_text)]

    def assign_cues(
        self, cues: list[Cue], terminators: re.Pattern[str] = _PRESENT_TIME
    ) -> dict[CharRange, Cue]:
        """Return the cue of each entity that has one. A forward cue outranks a backward one.

        terminators: matches where a scope ends; by default, those of `historical`.
        """
        if not cues:
            return {}
        # 否认 applies past 过敏 and 家族史, as in 否认青霉素过敏及哮喘.
        cue_starts = (
            cue.start for cue in cues if cue.is_forward or cue.assertion in ("negated", "uncertain")
        )
        boundaries = sorted(
            {
                *(match.start() for match in terminators.finditer(self.masked_text)),
                *self.normalized.sentence_ends,
                *cue_starts,
            }
        )
        assigned: dict[CharRange, Cue] = {}
        previous_end = 0
        for cue in cues:
            if not cue.is_forward:
                start = self._find_backward_start(cue, boundaries, previous_end)
                first = bisect_right(self.by_end, start, key=lambda span: span[1])
                last = bisect_right(self.by_end, cue.start, key=lambda span: span[1])
                assigned.update(dict.fromkeys(self.by_end[first:last], cue))
            previous_end = cue.end
        for cue in cues:
            if cue.is_forward:
                first = bisect_left(self.by_start, (cue.match_end,))
                last = bisect_left(self.by_start, (self._find_forward_end(cue, boundaries),))
                assigned.update(dict.fromkeys(self.by_start[first:last], cue))
        return assigned

    def _find_forward_end(self, cue: Cue, boundaries: list[int]) -> int:
        text = self.masked_text
        if cue.direction == "just_before":
            return cue.end + 1
        filler = _FILLER.match(text, cue.match_end)
        end = boundaries[bisect_left(boundaries, filler.end() if filler else cue.match_end)]
        while cue.assertion == "family" and _SAME_RELATIVE.match(text, end):
            end = boundaries[bisect_right(boundaries, end)]
        if end and text[end - 1] == ENTITY:
            return self._find_comma_list_end(cue, end)
        return end

    def _find_comma_list_end(self, cue: Cue, start: int) -> int:
        """Return the end of the list that continues with a comma at start, or else start."""
        end, item_count = start, 0
        is_list = self.masked_text.startswith(_COMMA_LIST_CUES, cue.start)
        while match := _BARE_ITEMS.match(self.masked_text, end):
            if _RESULT.search(self.normalized.text, *match.span()):
                break
            end, item_count = match.end(), item_count + 1
            is_list = is_list or item_count > 1 or bool(match["list_end"])
        return end if is_list else start

    def _find_backward_start(self, cue: Cue, boundaries: list[int], limit: int) -> int:
        """Return the start of the entity, or the list, before cue. It is not before limit."""
        if cue.direction == "just_after":
            return cue.start - 1

        def has_boundary(start: int, end: int) -> bool:
            return bisect_left(boundaries, start) < bisect_left(boundaries, end)

        index = bisect_left(self.runs, (cue.start,)) - 1
        if index < 0 or self.runs[index][1] <= limit:
            return cue.start
        start, end = self.runs[index]
        if cue.start - end > MAX_GAP_LENGTH or has_boundary(end, cue.start):
            return cue.start
        covers_commas = "均" in self.masked_text[cue.start : cue.end]
        while index and self.runs[index - 1][1] > limit:
            index -= 1
            item_start, item_end = self.runs[index]
            joiner = _JOINER.fullmatch(self.masked_text, item_end, start)
            if not joiner or _RESULT.search(self.normalized.text, item_start, joiner.end("suffix")):
                break
            is_listed = covers_commas and joiner[0] == ","
            if has_boundary(item_end, start) and not is_listed:
                break
            start, covers_commas = item_start, is_listed
        return start
