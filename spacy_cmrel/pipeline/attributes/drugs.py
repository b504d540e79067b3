"""A drug's dose, frequency, route and duration.

A value is linked only across text that patterns.yml lists. Any other word may be a drug that was
not tagged, or a symptom with a frequency of its own, so it ends the search.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from ...text.normalization import CharRange, NormalizedText
from .attribute import DOSE, DURATION, FREQUENCY, ROUTE, Attribute
from .line_breaks import has_line_break
from .patterns import compile_pattern

MAX_LIST_LENGTH = 12  # drugs that share one value
MAX_REMOTE_DISTANCE = 80  # characters from a drug to a value that a cue introduces
CONTEXT_LENGTH = 12  # characters before a value that are searched for a cue

_PREDICATES = {"dose": DOSE, "frequency": FREQUENCY, "route": ROUTE, "duration": DURATION}
_VALUE = compile_pattern(
    "(?=<value_initial>)(?:<solvent>|(?P<frequency><frequency>)|(?P<dose><dose>)"
    "|(?P<duration><duration>)|(?P<route><route>))"
)
_ALIAS = compile_pattern("<drug_alias>")
_TRAILING_GAP = compile_pattern("<trailing_filler>*+")
_CLAUSE_GAP = compile_pattern("(?:<trailing_filler>|<clause_filler>)*+")
_CLAUSE_END = compile_pattern("<trailing_filler>*+(?:[,;。.、+!?]|$)")
_LEADING_GAP = compile_pattern("<leading_filler>*+")
_LEADING_CONTEXT = compile_pattern("<leading_context>$")
_LEADING_DURATION_CONTEXT = compile_pattern("<leading_duration_context>$")
_REMOTE_CUES = {
    DOSE: compile_pattern("<dose_cue>$"),
    FREQUENCY: compile_pattern("<frequency_cue>$"),
    ROUTE: compile_pattern("<route_cue>$"),
    DURATION: compile_pattern("<duration_cue>$"),
}
_DOSE_RATE = compile_pattern("<dose_rate>")
_DOSE_RATE_CONTEXT = compile_pattern("<dose_rate_context>$")
_SAME_CLAUSE_GAPS = {
    ROUTE: compile_pattern("<route_clause_gap>"),
    DURATION: compile_pattern("<duration_clause_gap>"),
}
_BARE_NUMBER = compile_pattern("<number>")
_OTHER_AGENT = compile_pattern("<other_agent>")
_AGENT_FOLLOWS = compile_pattern("<drug_class>|<han>{0,4}<other_agent>")
_CONJUNCTION = compile_pattern("<quote>*+<conjunction><quote>*+")
_EACH = compile_pattern("[各均]")
_REGIMEN = compile_pattern("<regimen>$")
_DRUG_CLASS = compile_pattern("<drug_class>")
_DISCONTINUED = compile_pattern("<discontinued>$")
_ORAL_ROUTE = compile_pattern("<oral_route>")
_ORAL_FORM = compile_pattern("<oral_form>")
_PARENTERAL_ROUTE = compile_pattern("<parenteral_route>")
_PARENTERAL_FORM = compile_pattern("<parenteral_form>")


class _Value(NamedTuple):
    start: int
    end: int
    predicate: str


@dataclass(slots=True)
class _Drug:
    """A mention with the values before and after it. `end` includes an alias in parentheses."""

    span: CharRange
    end: int
    leading: list[_Value] = field(default_factory=list)
    trailing: list[_Value] = field(default_factory=list)
    shared: list[_Value] = field(default_factory=list)


def find_drug_attributes(
    normalized: NormalizedText, spans: Sequence[CharRange]
) -> Iterator[Attribute]:
    """Yield the attributes of the drugs at spans, which are sorted and do not overlap."""
    groups = groupby(spans, key=lambda span: normalized.get_sentence_range(span[0]))
    sentences = [(sentence, list(group)) for sentence, group in groups]
    limits = [*(start for (start, _), _ in sentences[1:]), len(normalized.text)]
    for ((start, end), group), limit in zip(sentences, limits, strict=False):
        # A drug's dosage may follow in sentences that name no drug.
        end = max(end, min(limit, end + MAX_REMOTE_DISTANCE))
        end = normalized.get_sentence_range(end - 1)[1]
        yield from _SentenceParser(normalized, (start, end), group).parse()


def _has_predicate(values: Sequence[_Value], predicate: str) -> bool:
    return any(value.predicate == predicate for value in values)


class _SentenceParser:
    """Assigns the values of one sentence to its drugs."""

    def __init__(
        self, normalized: NormalizedText, sentence: CharRange, spans: Sequence[CharRange]
    ) -> None:
        self.normalized = normalized
        self.text = normalized.text
        self.start, self.end = sentence
        self.drugs: list[_Drug] = []
        for span in spans:
            if not self.drugs or span[0] >= self.drugs[-1].end:
                alias = _ALIAS.match(self.text, span[1], self.end)
                is_alias = alias and not any(self._find_values(*alias.span()))
                self.drugs.append(_Drug(span, alias.end() if alias and is_alias else span[1]))

    def parse(self) -> Iterator[Attribute]:
        """Yield the sentence's attributes."""
        starts = [self.start, *(drug.end for drug in self.drugs)]
        ends = [*(drug.span[0] for drug in self.drugs), self.end]
        segments = [list(self._find_values(*span)) for span in zip(starts, ends, strict=True)]
        if not any(segments):
            return
        for index, drug in enumerate(self.drugs):
            drug.leading = self._select_leading(drug, segments[index])
            drug.trailing = self._select_trailing(drug, segments[index + 1], ends[index + 1])
        for left, right in pairwise(self.drugs):
            self._resolve_conflicts(left, right)
        lists = self._group_lists()
        for drugs in lists:
            self._share_values(drugs)
        self._add_remote_values(lists, segments[1:])
        for drug in self.drugs:
            for value in (*drug.leading, *drug.trailing, *drug.shared):
                if self._is_plausible(drug, value):
                    yield Attribute(drug.span, value.predicate, (value.start, value.end))

    def _find_values(self, start: int, end: int) -> Iterator[_Value]:
        # A slice, so that lookarounds do not see the letters and digits of a drug's name.
        for match in _VALUE.finditer(self.text[start:end]):
            if match.lastgroup:
                yield _Value(
                    start + match.start(), start + match.end(), _PREDICATES[match.lastgroup]
                )

    def _is_preceded_by(self, pattern: re.Pattern[str], position: int) -> bool:
        return bool(pattern.search(self.text[max(position - CONTEXT_LENGTH, 0) : position]))

    def _select_trailing(self, drug: _Drug, values: Sequence[_Value], end: int) -> list[_Value]:
        """Return the values that follow drug in its clause, or in clauses of nothing else."""
        selected: list[_Value] = []
        position, confirmed_count, in_first_clause = drug.end, 0, True
        for value in values:
            if not _TRAILING_GAP.fullmatch(self.text, position, value.start):
                if not _CLAUSE_GAP.fullmatch(self.text, position, value.start):
                    break
                in_first_clause = False
            if _DRUG_CLASS.match(self.text, value.end, end):
                break
            selected.append(value)
            position = value.end
            if in_first_clause or _CLAUSE_END.match(self.text, position, end):
                confirmed_count = len(selected)
        return selected[:confirmed_count]

    def _select_leading(self, drug: _Drug, values: Sequence[_Value]) -> list[_Value]:
        """Return the values directly before drug, less any that belong to the word before them."""
        selected: list[_Value] = []
        position = drug.span[0]
        for value in reversed(values):
            if not _LEADING_GAP.fullmatch(self.text, value.end, position) or (
                has_line_break(self.normalized, value.end, position)
            ):
                break
            if _BARE_NUMBER.fullmatch(self.text, value.start, value.end):
                break  # a section number
            context = _LEADING_DURATION_CONTEXT if value.predicate == DURATION else _LEADING_CONTEXT
            if value.predicate == ROUTE or self._is_preceded_by(context, value.start):
                selected.append(value)
            position = value.start
        return selected[::-1]

    def _resolve_conflicts(self, left: _Drug, right: _Drug) -> None:
        """Remove each value that both drugs selected from one of them, or from both."""
        conflicts = set(left.trailing) & set(right.leading)
        if not conflicts:
            return
        first = min(conflicts)
        index = left.trailing.index(first)
        position = left.trailing[index - 1].end if index else left.end
        starts_clause = not _TRAILING_GAP.fullmatch(self.text, position, first.start) or (
            has_line_break(self.normalized, position, first.start)
        )
        last = max(conflicts)
        is_prefix = last.end == right.span[0] or not self.text[last.end].isspace()
        if all(_has_predicate(right.trailing, value.predicate) for value in conflicts):
            for_right = set()
        elif starts_clause and is_prefix:
            for_right = conflicts
        else:
            # The sentence's own order decides: 口服甲 静滴乙 puts each route before its drug.
            for_right = {
                value for value in conflicts if _has_predicate(left.leading, value.predicate)
            }
        for_left = conflicts - for_right
        if last.predicate == ROUTE and is_prefix and not _has_predicate(right.trailing, ROUTE):
            for_left.discard(last)  # 甲10mg口服乙 can be read either way
        left.trailing = [v for v in left.trailing if v not in conflicts or v in for_left]
        right.leading = [v for v in right.leading if v not in conflicts or v in for_right]

    def _group_lists(self) -> list[list[_Drug]]:
        """Return the drugs, grouped where only their values and a conjunction separate them."""
        lists = [[self.drugs[0]]]
        for left, right in pairwise(self.drugs):
            position = left.trailing[-1].end if left.trailing else left.end
            if not right.leading and _CONJUNCTION.fullmatch(self.text, position, right.span[0]):
                lists[-1].append(right)
            else:
                lists.append([right])
        return lists

    def _share_values(self, drugs: Sequence[_Drug]) -> None:
        """Give a list's drugs the route that opens it, and the values that close it."""
        first, last = drugs[0], drugs[-1]
        routes = [value for value in first.leading if value.predicate == ROUTE][-1:]
        for drug in drugs[1:MAX_LIST_LENGTH]:
            if _has_predicate(drug.trailing, ROUTE):
                break
            drug.shared += routes
        if len(drugs) == 1 or not last.trailing:
            return
        closing = last.trailing
        gap = self.text[last.end : closing[0].start]
        are_alternatives = self.text.endswith("或", 0, last.span[0])
        individual = (DOSE,) if are_alternatives else (DOSE, FREQUENCY)
        is_shared = _EACH.search(gap) or not any(v.predicate in individual for v in closing)
        cycles = [
            value
            for value in closing
            if value.predicate == DURATION and self._is_preceded_by(_REGIMEN, value.start)
        ]
        for drug in reversed(drugs[-MAX_LIST_LENGTH:-1]):
            is_shared = is_shared and not drug.trailing
            drug.shared += [
                value
                for value in (closing if is_shared else cycles)
                if not _has_predicate(drug.leading, value.predicate)
            ]

    def _add_remote_values(
        self, lists: Sequence[Sequence[_Drug]], segments: Sequence[Sequence[_Value]]
    ) -> None:
        """Give a drug outside a list the later values that a cue such as 减量至 introduces."""
        assigned = {value for drug in self.drugs for value in (*drug.leading, *drug.trailing)}
        single_drugs = {drugs[0].span for drugs in lists if len(drugs) == 1}
        for drug, values in zip(self.drugs, segments, strict=True):
            if drug.span not in single_drugs:
                continue
            position, is_linked = drug.end, False
            for value in values:
                if value.start - position > MAX_REMOTE_DISTANCE or (
                    _OTHER_AGENT.search(self.text, position, value.start)
                ):
                    break
                is_continuation = (
                    is_linked
                    and _CLAUSE_GAP.fullmatch(self.text, position, value.start)
                    and _CLAUSE_END.match(self.text, value.end)
                )
                is_linked = value not in assigned and bool(
                    is_continuation or self._has_cue(drug, value)
                )
                if is_linked:
                    drug.shared.append(value)
                position = value.end

    def _has_cue(self, drug: _Drug, value: _Value) -> bool:
        """Return whether the words before value, or its unit, show that it is about drug."""
        gap = _SAME_CLAUSE_GAPS.get(value.predicate)
        if gap and gap.fullmatch(self.text, drug.end, value.start):
            return True
        if _AGENT_FOLLOWS.match(self.text, value.end):
            return False
        return self._is_preceded_by(_REMOTE_CUES[value.predicate], value.start) or bool(
            _DOSE_RATE.search(self.text, value.start, value.end)
            and self._is_preceded_by(_DOSE_RATE_CONTEXT, value.start)
        )

    def _is_plausible(self, drug: _Drug, value: _Value) -> bool:
        """Reject a route that the dosage form rules out, and the time since a drug was stopped."""
        if value.predicate == DURATION:
            return not self._is_preceded_by(_DISCONTINUED, drug.span[0])
        if value.predicate != ROUTE:
            return True
        name, route = self.text[slice(*drug.span)], self.text[value.start : value.end]
        if _ORAL_ROUTE.search(route):
            return not _PARENTERAL_FORM.search(name)
        return not (_PARENTERAL_ROUTE.search(route) and _ORAL_FORM.search(name))
