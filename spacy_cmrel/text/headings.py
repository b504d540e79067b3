"""The topic and the section that headings give to each part of a document."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .normalization import CharRange
from .outline import FIELD, Heading, get_section_heading, parse_outline
from .titles import SectionName, SectionNames, get_default_section_names

MAX_UNKNOWN_NAME_LENGTH = 14  # a longer title with no known ending is a phrase, not a disease
# A heading with one of these sections under it is about a disease.
_DISEASE_SECTIONS = frozenset({"病因", "发病机制", "临床表现", "诊断", "鉴别诊断", "治疗"})


class TopicRange(NamedTuple):
    """A range of a document, with the range of its topic's name, or None if it has no topic."""

    start: int
    end: int
    topic: CharRange | None


class Section(NamedTuple):
    """A range of a document, from a section's heading to the next section."""

    start: int
    end: int
    name: SectionName


def find_sections(text: str, names: SectionNames | None = None) -> list[Section]:
    """Return the sections of text in order. A nested section interrupts the one around it.

    names: the known section names; by default, the built-in ones.
    """
    sections: list[Section] = []
    current: Heading | None = None
    for heading in parse_outline(text, names or get_default_section_names()):
        section_heading = get_section_heading(heading.path)
        if section_heading is not current:
            if current:
                sections[-1] = sections[-1]._replace(end=heading.start)
            if section_heading and section_heading.section:
                sections.append(Section(heading.start, len(text), section_heading.section))
            current = section_heading
    return [section for section in sections if section.start < section.end]


def find_topic_ranges(text: str, topics: Iterable[CharRange] | None = None) -> list[TopicRange]:
    """Return consecutive ranges that cover text, each with its topic.

    topics: replaces the headings. Each applies from its end to the start of the next.
    """
    changes = (
        _iter_topic_changes(parse_outline(text, get_default_section_names()))
        if topics is None
        else (TopicRange(start, end, (start, end)) for start, end in sorted(topics))
    )
    ranges, position, current = [], 0, None
    for start, body_start, topic in changes:
        start = max(start, position)
        ranges += [TopicRange(position, start, current), TopicRange(start, body_start, None)]
        position, current = max(body_start, start), topic
    ranges.append(TopicRange(position, len(text), current))
    return [topic_range for topic_range in ranges if topic_range.start < topic_range.end]


def _iter_topic_changes(outline: list[Heading]) -> Iterator[TopicRange]:
    """Yield the range of each heading that is read without a topic, and the topic after it."""
    diseases = _find_disease_headings(outline)
    current, has_changed = None, False
    for heading in outline:
        if heading.section and heading.section.is_note:
            # A diagnosis in a numbered list does not contain the note's later sections.
            diseases -= {above for above in heading.path if not above.is_markdown}
        topic = _get_topic(heading.path, diseases)
        is_line_heading = heading.style != FIELD and not heading.is_terminator
        if topic != current or (has_changed and is_line_heading):
            end = heading.end if topic and topic == heading.topic else heading.start
            yield TopicRange(heading.start, end, topic)
            current, has_changed = topic, True


def _find_disease_headings(outline: list[Heading]) -> set[Heading]:
    """Return the headings that name a disease, by their endings or their position."""
    children = [(h.path[-2], h) for h in outline if len(h.path) > 1 and not h.is_terminator]
    diseases = {heading for heading in outline if heading.is_condition}
    aspect_counts: Counter[Heading] = Counter()  # children that are sections, less conditions
    for parent, child in children:
        name = child.section.canonical if child.section else None
        if child.is_condition:
            aspect_counts[parent] -= 1
        elif not child.topic and child.style != FIELD and name != "概述":
            aspect_counts[parent] += 1
        is_named = parent.topic and not parent.is_subtopic and not parent.has_list_style
        if is_named and name in _DISEASE_SECTIONS and child.style != FIELD:
            diseases.add(parent)
    for parent, child in children:
        is_short = len(child.name.partition("(")[0]) <= MAX_UNKNOWN_NAME_LENGTH
        is_named = child.topic and not child.is_subtopic and is_short and child.style[0] != "【"
        has_topic_siblings = aspect_counts[parent] <= (-1 if child.has_list_style else 0)
        if is_named and has_topic_siblings and parent in diseases and not parent.section:
            diseases.add(child)
    return diseases


def _get_topic(path: tuple[Heading, ...], diseases: set[Heading]) -> CharRange | None:
    """Return the innermost disease, or else the innermost Markdown title that is no section."""
    fallback = None
    for heading in reversed(path):
        if heading.section and heading.section.ends_topic:
            return None
        if heading in diseases:
            return heading.topic
        if heading.is_markdown:
            fallback = fallback or heading.topic
    return fallback
