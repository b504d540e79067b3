"""Classifying the title of a heading: the section that it names, and its possible topic."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import srsly

from ..errors import InputError
from .characters import normalize_characters
from .normalization import CharRange

MAX_TOPIC_LENGTH = 40  # characters
NUMERAL = "[一二三四五六七八九十百零0-9]{1,6}"
_DECORATED_TITLE = re.compile(
    rf"[*_《【\s]*(?:第{NUMERAL}[篇章节]|\({NUMERAL}\)|{NUMERAL}、|[0-9.]+[. ](?! ?型))?"
    r"\s*(?:什么是|何为|何谓)?(.*?)(?:\([^()]*[版年]\))?(?:是什么)?[*_》】:?\s]*"
)
_CONJUNCTION = re.compile("以及|[与和及、/]")


class SectionName(NamedTuple):
    """A section's canonical name.

    is_note: whether only clinical notes have this section.
    ends_topic: whether its text is not about the topic of the headings above it.
    """

    canonical: str
    is_note: bool = False
    ends_topic: bool = False


class Title(NamedTuple):
    """The analysis of a title.

    name_range: the part without numbering and decoration.
    topic: the part that may name a topic; None if the title only names a section.
    is_condition: whether that part ends as the names of conditions do.
    is_subtopic: whether it names a drug, a procedure, a stage or an aspect of another topic.
    """

    name_range: CharRange
    topic: CharRange | None = None
    is_condition: bool = False
    is_subtopic: bool = False


@cache
def _load_data(file_name: str) -> Any:
    return srsly.read_yaml(Path(__file__).with_name(file_name))


@cache
def _get_words(key: str) -> tuple[str, ...]:
    return tuple(sorted(_load_data("headings.yml")[key].split(), key=len, reverse=True))


class SectionNames:
    """The built-in section names, and extra ones.

    extra: maps a canonical name, built-in or new, to more spellings of it.
    """

    def __init__(self, extra: Mapping[str, Iterable[str]] | None = None) -> None:
        data = _load_data("sections.yml")
        self.by_spelling: dict[str, SectionName] = {}
        for canonical, spellings in (
            *data["notes"].items(),
            *data["references"].items(),
            *(extra or {}).items(),
        ):
            if not isinstance(spellings, list | tuple) or not all(
                isinstance(spelling, str) and spelling.strip()
                for spelling in (canonical, *spellings)
            ):
                raise InputError(
                    f"names[{canonical!r}] must be a list of non-empty strings; got {spellings!r}."
                )
            for spelling in (canonical, *spellings):
                is_note = canonical in data["notes"] or spelling in data["note_spellings"]
                ends_topic = is_note or canonical in data["off_topic"]
                key = normalize_characters(spelling).replace(" ", "")
                self.by_spelling[key] = SectionName(canonical, is_note, ends_topic)

    def get_exact(self, name: str) -> SectionName | None:
        """Return the section with this normalized name, ignoring spaces; None if there is none.

        A combination such as 个人史及家族史 is a section of its own, with no canonical form.
        """
        name = name.replace(" ", "")
        if section := self.by_spelling.get(name):
            return section
        parts = [self.by_spelling.get(part) for part in _CONJUNCTION.split(name)]
        if not all(parts):
            return None
        is_note = all(part and part.is_note for part in parts)
        return SectionName(name, is_note, is_note)

    def get_by_suffix(self, name: str) -> SectionName | None:
        """Return the section of a reference that name ends with, as 肺炎的治疗 ends with 治疗."""
        for start in range(1, len(name) - 1):
            if section := self.get_exact(name[start:]):
                return None if section.is_note else section
        return None


@cache
def get_default_section_names() -> SectionNames:
    """Return the built-in section names."""
    return SectionNames()


def is_condition_name(name: str) -> bool:
    """Return whether a normalized name ends as the names of diseases do."""
    name = name.partition("(")[0].rstrip()
    return name.endswith(_get_words("condition_endings")) and name not in _get_words(
        "not_conditions"
    )


def parse_title(title: str) -> Title:
    """Return the analysis of a normalized title of one line. Its ranges index title."""
    match = _DECORATED_TITLE.fullmatch(title)
    assert match
    name = match[1]
    section_words = _get_words("section_words")
    if name.endswith(section_words):
        removable_words = section_words + _get_words("links")
        while word := next(filter(name.endswith, removable_words), None):
            name = name.removesuffix(word).rstrip()
    is_condition = is_condition_name(name)
    is_topic = is_condition or (name == match[1] and name not in _get_words("not_conditions"))
    if not is_topic or not 0 < len(name) <= MAX_TOPIC_LENGTH:
        return Title(match.span(1))
    is_subtopic = not is_condition and (
        name.partition("(")[0].rstrip().endswith(_get_words("subtopic_endings"))
        or any(word in name for word in section_words + _get_words("question_words"))
    )
    topic = (match.start(1), match.start(1) + len(name))
    return Title(match.span(1), topic, is_condition, is_subtopic)
