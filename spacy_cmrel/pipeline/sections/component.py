"""The pipe `cmrel_sections`."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import srsly
from spacy.tokens import Doc

from ...annotations.record import EntityAnnotation, Record, TripletAnnotation
from ...errors import InputError
from ...text.headings import Section, find_sections, find_topic_ranges
from ...text.titles import SectionNames
from ...tokens.extensions import annotate, get_ents, get_record, get_topics

SECTIONS_KEY = "cmrel_sections"


def get_input_record(doc: Doc) -> Record:
    """Return the Doc's record, with `doc.ents` as its entities if nothing has annotated it."""
    record = get_record(doc)
    if record.labelled or record.entities:
        return record
    return replace(record, entities=get_ents(doc))


def get_enclosing_section(sections: Sequence[Section], entity: EntityAnnotation) -> Section | None:
    """Return the one of the sorted sections in which entity starts; None if there is none."""
    if not entity.span:
        return None
    index = bisect_right(sections, entity.span[0], key=lambda section: section.start) - 1
    return sections[index] if index >= 0 and entity.span[0] < sections[index].end else None


class SectionDetector:
    """Writes `doc.spans["cmrel_sections"]`, and sets the `section` of each entity.

    It also removes the triplets that contradict the section of their object.

    names: maps a canonical name, built-in or new, to more spellings of it.
    excluded_predicates: maps a canonical name to the predicates that the section cannot state.
        An entry replaces the built-in one for that section.
    """

    def __init__(
        self,
        *,
        names: Mapping[str, Sequence[str]],
        excluded_predicates: Mapping[str, Sequence[str]],
    ) -> None:
        self.names = SectionNames(names)
        self._has_extra_names = bool(names)
        canonical_names = {name.canonical for name in self.names.by_spelling.values()}
        for name, predicates in excluded_predicates.items():
            if name not in canonical_names or not isinstance(predicates, list | tuple):
                raise InputError(
                    "excluded_predicates must map canonical section names to lists of "
                    f"predicates; got {name!r}: {predicates!r}."
                )
        defaults: Any = srsly.read_yaml(Path(__file__).with_name("excluded_predicates.yml"))
        self.excluded_predicates = {**defaults, **excluded_predicates}

    def __call__(self, doc: Doc) -> Doc:
        """Annotate doc in place, and return it."""
        record = get_input_record(doc)
        sections = find_sections(record.text, self.names)
        spans = (
            doc.char_span(start, end, name.canonical, alignment_mode="expand")
            for start, end, name in sections
        )
        doc.spans[SECTIONS_KEY] = [span for span in spans if span]
        if not sections and (record.labelled or not record.entities):
            return doc

        def set_section(entity: EntityAnnotation) -> EntityAnnotation:
            section = get_enclosing_section(sections, entity)
            return entity._replace(section=section.name.canonical) if section else entity

        triplets = tuple(t for t in record.triplets if not self._is_excluded(t, sections))
        if self._has_extra_names and get_topics(doc) is None:
            triplets = _remove_ended_topics(record.text, triplets, sections)
        annotate(doc, replace(record, triplets=triplets).map_entities(set_section))
        return doc

    def _is_excluded(self, triplet: TripletAnnotation, sections: list[Section]) -> bool:
        section = get_enclosing_section(sections, triplet.object)
        predicates = self.excluded_predicates.get(section.name.canonical, ()) if section else ()
        return triplet.predicate in predicates


def _remove_ended_topics(
    text: str, triplets: tuple[TripletAnnotation, ...], sections: list[Section]
) -> tuple[TripletAnnotation, ...]:
    """Return the triplets but for those whose subject is a topic that their section has ended.

    The extractor runs first and knows only the built-in names, so it reads past the extra ones.
    """
    topics = {topic_range.topic for topic_range in find_topic_ranges(text)}

    def has_ended_topic(triplet: TripletAnnotation) -> bool:
        section, subject = get_enclosing_section(sections, triplet.object), triplet.subject.span
        if not (section and subject and section.name.ends_topic):
            return False
        return subject in topics and subject[0] < section.start

    return tuple(triplet for triplet in triplets if not has_ended_topic(triplet))
