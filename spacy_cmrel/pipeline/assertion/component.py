"""The pipe `cmrel_assertion`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from spacy.tokens import Doc

from ...annotations.record import EntityAnnotation, Record, TripletAnnotation
from ...annotations.triplet import PRESENT
from ...text.headings import find_sections
from ...text.normalization import CharRange, NormalizedText, normalize_text
from ...text.titles import is_condition_name
from ...tokens.extensions import annotate
from ..sections.component import SECTIONS_KEY, get_input_record
from .lines import restore_line_breaks
from .patterns import BLANK, ENTITY, FINDING_ENDING, Cue, Patterns, find_cues
from .scopes import ScopeFinder
from .section_defaults import SectionDefault, SectionDefaults
from .trimming import Fragment, trim_entities

Replacements = dict[EntityAnnotation, list[EntityAnnotation]]
_FINDING = re.compile(rf"(?:{FINDING_ENDING})\Z")


class AssertionDetector:
    """Sets `assertion`, `cue` and `historical` on `doc._.entities`, or else on `doc.ents`.

    An entity that includes a cue is trimmed or split, in its triplets too. An entity whose
    assertion is already set keeps its assertion and its span.

    cues: patterns to add to the built-in ones, with the layout of cues.yml.
    """

    def __init__(self, cues: Mapping[str, Any]) -> None:
        self.patterns = Patterns(cues)

    def __call__(self, doc: Doc) -> Doc:
        """Annotate doc in place, and return it."""
        record = get_input_record(doc)
        entities = [entity for entity in record.iter_entities() if entity.span]
        if entities:
            defaults = SectionDefaults(record.text, _get_sections(doc, record.text))
            replacements = self._qualify_entities(record.text, entities, defaults)
            if replacements or not record.labelled:
                annotate(doc, _replace_entities(record, replacements))
        return doc

    def _qualify_entities(
        self, source: str, entities: list[EntityAnnotation], defaults: SectionDefaults
    ) -> Replacements:
        """Return what each entity that changes becomes."""
        patterns = self.patterns
        source_spans = {entity.span for entity in entities if entity.span}
        normalized = restore_line_breaks(normalize_text(source), source_spans)
        spans = {
            e: span for e in entities if e.span and (span := normalized.map_from_source(e.span))
        }
        visible_text = patterns.pseudo.sub(lambda match: BLANK * len(match[0]), normalized.text)
        unset_spans = {span for entity, span in spans.items() if entity.assertion == PRESENT}
        trimmed = trim_entities(patterns, normalized.text, visible_text, unset_spans)
        fragments = {
            entity: (trimmed if entity.assertion == PRESENT else {}).get(
                span, [Fragment(span, span)]
            )
            for entity, span in spans.items()
        }
        cores = {core for parts in fragments.values() for _, core in parts if core}
        masked_text = _mask_spans(visible_text, cores)
        scopes = ScopeFinder(normalized, masked_text, cores)
        cues = scopes.assign_cues(find_cues(patterns.assertions, masked_text), patterns.terminators)
        historical_cues = scopes.assign_cues(find_cues(patterns.historical, masked_text))

        def qualify_fragment(entity: EntityAnnotation, fragment: Fragment) -> EntityAnnotation:
            if fragment.span != spans[entity]:
                span = normalized.map_to_source(fragment.span)
                entity = entity._replace(text=source[slice(*span)], span=span, concept=None)
            if not (entity.span and fragment.core):
                return entity
            default = defaults.get_default(entity.span, entity.section)
            if default.historical or fragment.core in historical_cues:
                entity = entity._replace(historical=True)
            if entity.assertion != PRESENT:
                return entity
            return _set_assertion(
                entity, normalized, fragment.core, cues.get(fragment.core), default
            )

        return {
            entity: results
            for entity, parts in fragments.items()
            if (results := [qualify_fragment(entity, part) for part in parts]) != [entity]
        }


def _get_sections(doc: Doc, text: str) -> list[tuple[int, int, str]]:
    """Return the sections that `cmrel_sections` set or, without it, the built-in ones."""
    if SECTIONS_KEY in doc.spans:
        return [(span.start_char, span.end_char, span.label_) for span in doc.spans[SECTIONS_KEY]]
    return [(start, end, name.canonical) for start, end, name in find_sections(text)]


def _mask_spans(text: str, spans: set[CharRange]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = ENTITY * (end - start)
    return "".join(characters)


def _set_assertion(
    entity: EntityAnnotation,
    normalized: NormalizedText,
    core: CharRange,
    cue: Cue | None,
    default: SectionDefault,
) -> EntityAnnotation:
    """Return entity with the assertion of its cue, or else of its section."""
    assertion, cue_text = default.assertion, default.cue
    # In a family history, a doubt or an allergy is still a relative's.
    if cue and (assertion != "family" or cue.assertion in ("negated", "family")):
        cue_span = normalized.map_to_source((cue.start, cue.end))
        assertion, cue_text = cue.assertion, normalized.source[slice(*cue_span)].strip(" :：,，")
    name = normalized.text[slice(*core)]
    is_reaction = assertion == "allergy" and (is_condition_name(name) or _FINDING.search(name))
    if assertion == PRESENT or is_reaction:
        return entity
    return entity._replace(assertion=assertion, cue=cue_text)


def _replace_entities(record: Record, replacements: Replacements) -> Record:
    """Return record with the replacements applied, and the duplicates that they cause merged."""
    if all(len(new) == 1 and new[0].span == old.span for old, new in replacements.items()):
        return record.map_entities(lambda entity: replacements.get(entity, [entity])[0])
    results = {old: replacements.get(old, [old]) for old in record.iter_entities()}
    # A fragment at the offsets of another entity becomes that entity.
    by_span = {new.span: new for old in results for new in results[old] if new.span == old.span}
    for old, fragments in results.items():
        results[old] = [
            new if new.span == old.span else by_span.setdefault(new.span, new) for new in fragments
        ]
    triplets: dict[Any, TripletAnnotation] = {}
    for triplet in record.triplets:
        for subject in results[triplet.subject]:
            for object_ in results[triplet.object]:
                is_reflexive = subject == object_ and triplet.subject != triplet.object
                key = (subject, triplet.predicate, object_)
                if not is_reflexive and triplet.score >= triplets.get(key, triplet).score:
                    triplets[key] = triplet._replace(subject=subject, object=object_)
    entities = dict.fromkeys(new for old in record.entities for new in results[old])
    return replace(record, triplets=tuple(triplets.values()), entities=tuple(entities))
