"""Abbreviations that a document defines, as in 慢性阻塞性肺疾病（COPD）."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from ..annotations.record import EntityAnnotation, Record
from .names import get_name_key, has_han_character

_PARENTHESES = re.compile(r"\s{0,2}[(（]([^()（）]{2,150})[)）]")
_SEPARATOR = re.compile(r"[,，;；]")
_MARKED = re.compile(r"(?:以下|下文|英文)?(?:简称|缩写)为?[:：]?(.+)", re.DOTALL)
_ACRONYM = re.compile(r"(?=.*[A-Z].*[A-Za-z]|.*[A-Za-z].*[A-Z])[A-Za-z0-9α-ω\-]{2,12}")
# A grade or a TNM stage follows a diagnosis in parentheses too.
_STAGE = re.compile(r"(?:I{1,3}|IV|VI{0,3})[A-Ca-c]?\d?|[cpy]{0,2}T[0-4xX]\w*N[0-3xX]\w*")
_QUOTES = " \r\n\"'“”‘’「」"


class Abbreviations:
    """The abbreviations that record defines, each with the entity that is its long form.

    An abbreviation that the record defines in two ways is not resolved.
    """

    def __init__(self, record: Record) -> None:
        definitions: defaultdict[tuple[str, str], dict[str, EntityAnnotation]] = defaultdict(dict)
        for spelling, long_form in _iter_definitions(record):
            by_name = definitions[get_name_key(spelling), long_form.label]
            by_name.setdefault(get_name_key(long_form.text), long_form)
        self._long_forms = {
            key: long_form
            for key, (long_form, *others) in ((k, v.values()) for k, v in definitions.items())
            if not others
        }

    def get_long_form(self, entity: EntityAnnotation) -> EntityAnnotation | None:
        """Return the long form that entity abbreviates, or None.

        The two must have the same label, since 肺炎（CT） is no definition.
        """
        if not self._long_forms:
            return None
        return self._long_forms.get((get_name_key(entity.text), entity.label))


def _iter_definitions(record: Record) -> Iterator[tuple[str, EntityAnnotation]]:
    """Yield each spelling that stands for a long form, with that long form."""
    matches = list(_PARENTHESES.finditer(record.text))
    if not matches:
        return
    by_end: defaultdict[int, list[EntityAnnotation]] = defaultdict(list)
    for mention in record.get_mentions():  # in text order, so each list has the longest first
        assert mention.span
        by_end[mention.span[1]].append(mention)
    for match in matches:
        before = next(iter(by_end[match.start()]), None)
        for enclosing in by_end[match.end()]:  # an entity that includes its own parentheses
            assert enclosing.span
            start = enclosing.span[0]
            name = record.text[start : match.start()]
            if name and _parse_short_form(match[1], name):
                long_form = enclosing._replace(text=name, span=(start, match.start()))
                yield enclosing.text, long_form
                if not before or len(before.text) < len(name):
                    before = long_form
                break
        if not before:
            continue
        if short_form := _parse_short_form(match[1], before.text):
            yield short_form, before
        elif _is_acronym(before.text):  # the reverse order: COPD（慢性阻塞性肺疾病）
            for enclosed in by_end[match.end(1)]:
                if enclosed.text == match[1] and has_han_character(enclosed.text):
                    yield before.text, enclosed


def _parse_short_form(parenthesized: str, long_form: str) -> str | None:
    """Return the abbreviation of long_form in the text between parentheses, or None."""
    *preceding, last = (part.strip(_QUOTES) for part in _SEPARATOR.split(parenthesized))
    if marked := _MARKED.fullmatch(last):
        return marked[1].strip(_QUOTES)
    # Only an English name may precede it: 慢性阻塞性肺疾病（chronic ... disease，COPD）.
    if any(has_han_character(part) or _is_acronym(part) for part in preceding):
        return None
    if _is_acronym(last):
        return last if has_han_character(long_form) else None
    characters = iter(long_form)
    is_contraction = len(last) > 1 and all(character in characters for character in last)
    return last if is_contraction and last not in long_form else None


def _is_acronym(text: str) -> bool:
    text = unicodedata.normalize("NFKC", text)
    return bool(_ACRONYM.fullmatch(text)) and not _STAGE.fullmatch(text)
