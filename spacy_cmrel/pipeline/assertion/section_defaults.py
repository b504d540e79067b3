"""The assertion and the `historical` flag that a section gives to the entities in it."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from ...annotations.triplet import PRESENT
from ...text.characters import normalize_characters
from ...text.normalization import CharRange

_ASSERTIONS = {"家族史": "family", "过敏史": "allergy"}
_HISTORICAL_SECTIONS = frozenset({"既往史", "手术史", "输血史"})
_NAME = r"[^\n:】]{0,8}(?:家 *[族庭]|过 *敏|药敏)[^\n:】 ]{0,4}"
_EMPTY_SECTION = rf"\A{_NAME}[\W_]*(?:无|否认|不详)(?:特?殊)?(?=[。\n])(?s:.*)"
# The parts of a section that its assertion does not apply to.
_EXCEPTIONS = {
    # The patient's own findings.
    "family": re.compile(
        rf"{_EMPTY_SECTION}|\A{_NAME}"
        r"|(?<![\w)])(?:患者|患儿|病人|本人)"
        r"(?![的之其有]?.?[父母兄弟姐妹家亲祖外叔伯姑舅姨爷奶子女儿爸妈哥])[^。;\n]*"
    ),
    # The reaction to an allergen, its treatment, and the drugs that the patient tolerates.
    "allergy": re.compile(
        rf"{_EMPTY_SECTION}|\A{_NAME}"
        r"|(?:后|出现|表现为|引起|致|诱发|经|予|改用|长期|可耐受|反应为)[^。;)\n]*"
        r"|(?<=[,。;:\n])[^,。;:\n]{0,40}无(?:不良反应|不适)"
    ),
}


class SectionDefault(NamedTuple):
    """What a section says of an entity. cue: the section's name, if it sets the assertion."""

    assertion: str = PRESENT
    cue: str | None = None
    historical: bool = False


class SectionDefaults:
    """The defaults in one text. sections: the start, end and canonical name of each."""

    def __init__(self, text: str, sections: Iterable[tuple[int, int, str]]) -> None:
        self.sections = sorted(sections)
        self.is_exception = bytearray(len(text))
        for start, end, name in self.sections:
            if name in _ASSERTIONS:
                section_text = normalize_characters(text[start:end])
                for match in _EXCEPTIONS[_ASSERTIONS[name]].finditer(section_text):
                    first, last = match.span()
                    self.is_exception[start + first : start + last] = b"\1" * (last - first)

    def get_default(self, span: CharRange, name: str | None) -> SectionDefault:
        """Return the default for an entity's span. name: its `section`, if that is set."""
        index = bisect_right(self.sections, span[0], key=lambda section: section[0]) - 1
        if not name and index >= 0 and span[0] < self.sections[index][1]:
            name = self.sections[index][2]
        if name in _ASSERTIONS and not self.is_exception[span[0]]:
            return SectionDefault(_ASSERTIONS[name], name)
        return SectionDefault(historical=name in _HISTORICAL_SECTIONS)
