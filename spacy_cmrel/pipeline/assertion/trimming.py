"""Removing the cues that a predicted entity includes, as 无潮热 includes 无."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...text.normalization import CharRange, has_content
from .patterns import FINDING_ENDING, Cue, Patterns, find_cues

# Cue texts that are ordinary parts of terms, as in 肠鸣音消失 and 排除标准.
_TERM_PART = re.compile(
    r".*消失|停用|若|疑|似.|倾向|排除|除外|禁止|避免.*|拒绝|不[可得应是]|拟|计划|准备|择期"
)
# Entities that are terms although they contain a cue.
_TERM = re.compile(
    r"无[尿汗脾肛眼]$|[少多]尿[或和、]无尿|无排卵$|无症状[^或和及、,]{2}|(?:药物|食物|^)过敏"
    r"|(?:无|没有|不伴有?)(?!明显|明确|任何)[^、,]{1,12}的[^、,]{2}|(?:三|革兰.?|凝固酶|假)阴性"
)
# Entities that keep their cue, as the remainder alone would lose the meaning: 体重无下降.
_INDIVISIBLE = re.compile(
    r"[^,;。]+(?:家族(?:遗传)?病?史|(?:无|未见)(?:明显)?"
    r"(?:下降|降低|减少|增[加大厚宽高多粗]|升高|肿大|扩[张大]|异常|改变|加重|受限))"
)
# The ends of cues that start no term. 以免 also overlaps the entity in 予以免疫抑制剂.
_CUE_ENDING = re.compile("[见认伴诉虑再]|.?及|[发出]现|除外|排除|推荐|建议")
_CLAUSE_BREAK = re.compile(r"[。\n]|[,;](?![0-9a-z]*\))(?<![0-9],(?=[0-9]))|但是?")
_BEFORE_CUE = re.compile(rf"(?:.*(?:[、 和及或且而伴]|{FINDING_ENDING}))?")
_FILLER = r"明显|明确|确切|任何|其他|再次?|[出发]现|存在|立即|使用|患?有(?![机效创氧毒])|[为的对了]"
_LEFT_MARGIN = re.compile(rf"(?:[^\w(]|{_FILLER})*")
_RIGHT_MARGIN = re.compile(r"(?:[^\w)%℃+]|[和及或且而伴均呈的]|(?<![行作])为|(?<!中)等)*\Z")
_MAX_CUE_DISTANCE = 100  # characters from a cue to an entity that may cross the end of its scope


class Fragment(NamedTuple):
    """What an entity becomes.

    span: the range of the resulting entity.
    core: the part of span that is not a cue; None if it is nothing but a cue.
    """

    span: CharRange
    core: CharRange | None


def trim_entities(
    patterns: Patterns, text: str, visible_text: str, spans: Iterable[CharRange]
) -> dict[CharRange, list[Fragment]]:
    """Return the fragments of each span that includes a cue, or crosses the end of its scope.

    text: the normalized text. visible_text: the same with the pseudo-cues masked.
    """
    cues = [
        cue if cue.is_forward else _shorten_cue(patterns, visible_text, cue)
        for cue in find_cues(patterns.unmasked, visible_text)
        if not _TERM_PART.fullmatch(text, cue.start, cue.end)
    ]
    starts, ends = [cue.start for cue in cues], [cue.end for cue in cues]
    fragments = {}
    for span in spans:
        start, end = span
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        inner_cues = [cue for cue in cues[first:last] if _is_separable(cue, span, text)]
        if inner_cues:
            if not _TERM.search(text[start:end]) or _CLAUSE_BREAK.search(text, start, end):
                fragments[span] = _split_entity(text, span, inner_cues)
        elif first and _crosses_scope_end(cues[first - 1], span, text):
            fragments[span] = _split_entity(text, span, [])
    return fragments


def _shorten_cue(patterns: Patterns, text: str, cue: Cue) -> Cue:
    """Return a backward cue without its optional prefix, which is the entity's in 血培养阴性."""
    regexes = [p.regex for p in patterns.unmasked if p[:2] == (cue.direction, cue.assertion)]
    for start in range(cue.end - 1, cue.start, -1):
        if any(regex.fullmatch(text, start, cue.end) for regex in regexes):
            return cue._replace(start=start)
    return cue


def _is_separable(cue: Cue, span: CharRange, text: str) -> bool:
    """Return whether cue acts as one. A backward cue must end a clause, unlike in 阴性杆菌."""
    if text.rfind("(", span[0], cue.start) > text.rfind(")", span[0], cue.start):
        return False  # it qualifies a parenthesis, as in 肺结节(考虑转移)
    if cue.is_forward and cue.start < span[0]:
        return cue.end >= span[1] or bool(_CUE_ENDING.fullmatch(text, span[0], cue.end))
    if cue.is_forward:
        return cue.end <= span[1] or cue.start in (span[0], span[1] - 1)
    return cue.end >= span[1] or not text[cue.end].isalnum() or text[cue.end] == "史"


def _crosses_scope_end(cue: Cue, span: CharRange, text: str) -> bool:
    return bool(
        cue.is_forward
        and span[0] - cue.end <= _MAX_CUE_DISTANCE
        and _CLAUSE_BREAK.search(text, *span)
        and not _CLAUSE_BREAK.search(text, cue.end, span[0])
    )


def _split_entity(text: str, span: CharRange, cues: list[Cue]) -> list[Fragment]:
    start, end = span
    cores = [
        core
        for part in _iter_parts(text, span, cues)
        for clause in _iter_clauses(text, part)
        if (core := _strip_margins(text, clause))
    ]
    if not cores:
        # A cue with its scope after it is no entity. Alone, it may be a value, as 阴性 is.
        has_scope = cues and cues[-1].is_forward and text[end : end + 1].isalnum()
        return [] if has_scope else [Fragment(span, None)]
    if len(cores) == 1 and _INDIVISIBLE.fullmatch(text, start, end):
        return [Fragment(span, cores[0])]
    return [Fragment(core, core) for core in cores]


def _iter_parts(text: str, span: CharRange, cues: list[Cue]) -> Iterator[CharRange]:
    """Yield the ranges of span between its cues."""
    position, end = span
    for cue in cues:
        part_end = max(cue.start, position)
        if cue.is_forward and cue.match_end < end and text[cue.match_end].isalnum():
            # What directly precedes the cue is the site or the patient, as in 双下肢无水肿,
            # unless it ends as findings do, as in 咳嗽无痰.
            clause_start = [*_iter_clauses(text, (position, part_end))][-1][0]
            head = _BEFORE_CUE.match(text, clause_start, part_end)
            part_end = head.end() if head else part_end
        yield position, part_end
        position = cue.match_end if cue.assertion in ("family", "hypothetical") else cue.end
        position += text.startswith("史", position)
    yield position, end


def _iter_clauses(text: str, span: CharRange) -> Iterator[CharRange]:
    position, end = span
    for match in _CLAUSE_BREAK.finditer(text, position, end):
        yield position, match.start()
        position = match.end()
    yield position, end


def _strip_margins(text: str, span: CharRange) -> CharRange | None:
    start, end = span
    if start >= end:
        return None
    left = _LEFT_MARGIN.match(text, start, end)
    start = left.end() if left else start
    right = _RIGHT_MARGIN.search(text, start, end)
    end = right.start() if right else end
    return (start, end) if has_content(text[start:end]) else None
