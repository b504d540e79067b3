"""brat's standoff format: NAME.txt, with its entities and relations in NAME.ann."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..annotations.record import EntityAnnotation, Record
from ..annotations.schema import Schema
from ..annotations.triplet import PRESENT
from ..errors import Diagnostics, InputError
from ..storage.decoding import read_text
from ..storage.paths import InputPath, get_parent
from ..text.normalization import CharRange
from . import brat_configuration
from .brat_configuration import EMPTY_DOCUMENTS_FILE, Configuration, write_lines
from .relations import Link, index_entities, resolve_relations
from .source import Source

EMPTY_FILES = f"Empty .ann files that {EMPTY_DOCUMENTS_FILE} does not list, read as unlabelled"
UNKNOWN_ATTRIBUTES = "Attributes other than assertions, not used"
EVENTS = "Events and equivalences, not used"
_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d+) (?:\d+;\d+ )*(\d+)(?:\s(.*))?")
_RELATION = re.compile(r"R\S*\s+(\S+) ([^\s:]+):(\S+) ([^\s:]+):(\S+)\s*")
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+) (\S+)(?: (\S+))?\s*")
_EVENT = re.compile(r"(?:E\S*|\*)\s")
_IGNORED = re.compile(r"[AMN#]\S*\s|\s*$")
_FRAGMENT = re.compile(r"\S+(?: +\S+)*")  # an annotation's line can hold no line break or tab
# The entity fields that each binary attribute sets.
_BINARY_ATTRIBUTES: dict[str, dict[str, Any]] = {
    **{name: {"assertion": "negated"} for name in ("negation", "negated", "否定")},
    **{name: {"assertion": "uncertain"} for name in ("speculation", "uncertain", "不确定")},
    **{name: {"assertion": name} for name in ("hypothetical", "family", "allergy")},
    "historical": {"historical": True},
}
_TRUE_VALUES, _FALSE_VALUES = ("", "true", "yes", "1"), ("false", "no", "0")


@dataclass
class _Annotations:
    """The lines of an .ann file. An entity has the text that its line states."""

    entities: dict[Hashable, EntityAnnotation] = field(default_factory=dict)
    links: list[tuple[str, Link]] = field(default_factory=list)  # with their source locations
    attributes: defaultdict[Hashable, dict[str, Any]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def add_line(self, line: str, source_location: str, diagnostics: Diagnostics) -> None:
        if match := _ENTITY.fullmatch(line):
            span = int(match[3]), int(match[4])
            self.entities[match[1]] = EntityAnnotation(match[5] or "", match[2], span)
        elif match := _RELATION.fullmatch(line):
            is_reversed = (match[2], match[4]) == ("Arg2", "Arg1")
            subject, object_ = match.group(5, 3) if is_reversed else match.group(3, 5)
            self.links.append((source_location, (subject, match[1], object_)))
        elif match := _ATTRIBUTE.fullmatch(line):
            name, value = match[1].lower(), (match[3] or "").lower()
            if name == "assertion" and value:
                self.attributes[match[2]]["assertion"] = value
            elif name in _BINARY_ATTRIBUTES and value in (*_TRUE_VALUES, name, "negated"):
                self.attributes[match[2]].update(_BINARY_ATTRIBUTES[name])
            elif value not in _FALSE_VALUES:
                diagnostics.add(UNKNOWN_ATTRIBUTES, source_location, f"{match[1]} {value}".strip())
        elif _EVENT.match(line):
            diagnostics.add(EVENTS, source_location, line.split()[0])
        elif not _IGNORED.match(line):
            raise InputError(
                f"{source_location}: not a line of brat's standoff format, or one cut off."
            )


def remove_companions[P: InputPath](files: list[P], *, texts_only: bool) -> list[P]:
    """Return files with each brat document once: as its .txt if texts_only, else as its .ann."""
    primary_suffix, companion_suffix = (".txt", ".ann") if texts_only else (".ann", ".txt")
    stems = {str(file)[:-4] for file in files if file.suffix.lower() == primary_suffix}
    return [f for f in files if f.suffix.lower() != companion_suffix or str(f)[:-4] not in stems]


def _remove_whitespace(text: str) -> str:
    return "".join(text.split())


def _get_substring(text: str, span: CharRange | None) -> str:
    return text[slice(*span)] if span else ""


def _read_document(source: Source, entities: Iterable[EntityAnnotation]) -> str:
    path = source.path
    candidates = (get_parent(path) / f"{path.stem}{suffix}" for suffix in (".txt", ".TXT"))
    text_path = next((candidate for candidate in candidates if candidate.is_file()), None)
    if text_path is None:
        raise InputError(f"{path}: there is no {path.stem}.txt in its directory.")

    def count_mismatches(text: str) -> int:
        return sum(
            _remove_whitespace(_get_substring(text, e.span)) != _remove_whitespace(e.text)
            for e in entities
        )

    # Offsets from before the file got Windows line endings count each as one character.
    text = read_text(text_path, source.options.encoding)
    return min(text, text.replace("\r\n", "\n"), key=count_mismatches)


def _get_entity_text(entity: EntityAnnotation, text: str) -> str:
    """Return the text at the offsets if the stated fragments start and end it; else the stated."""
    substring, fragments = _get_substring(text, entity.span), entity.text.split()
    compact = _remove_whitespace(substring)
    matches = not fragments or (
        compact.startswith(fragments[0]) and compact.endswith(fragments[-1])
    )
    return substring if matches else entity.text


def read(source: Source) -> Iterator[Record]:
    """Yield the document's record. An entity in fragments runs from the first to the last."""
    path, diagnostics, annotations = source.path, source.options.diagnostics, _Annotations()
    lines = [line.rstrip("\r\n") for line in source.read_lines()]
    for line_number, line in enumerate(lines, 1):
        annotations.add_line(line, f"{path}, line {line_number}", diagnostics)
    text = _read_document(source, annotations.entities.values())
    display_names = brat_configuration.read_display_names(path)

    def get_name(type_name: str) -> str:
        if type_name.startswith(brat_configuration.CODE_PREFIX) and type_name not in display_names:
            raise InputError(f"{path}: no visual.conf in or above its directory names {type_name}.")
        return display_names.get(type_name, type_name)

    entities = {
        entity_id: entity._replace(
            text=_get_entity_text(entity, text),
            label=get_name(entity.label),
            **annotations.attributes[entity_id],
        )
        for entity_id, entity in annotations.entities.items()
    }
    triplets = tuple(
        triplet
        for location, (subject, predicate, object_) in annotations.links
        for triplet in resolve_relations(
            entities, [(subject, get_name(predicate), object_)], location, diagnostics
        )
    )
    # brat needs an .ann file for each document, so an empty one may be still to annotate.
    labelled = any(map(str.strip, lines)) or brat_configuration.is_listed_as_empty(path)
    if not labelled:
        diagnostics.add(EMPTY_FILES, str(path), source.name)
    yield Record(text, triplets, tuple(entities.values()), labelled, source.name, str(path))


def _format_annotations(
    record: Record, configuration: Configuration, diagnostics: Diagnostics
) -> Iterator[str]:
    mentions, links = index_entities(record, diagnostics)
    for number, mention in enumerate(mentions, 1):
        assert mention.span
        start, fragments = mention.span[0], list(_FRAGMENT.finditer(mention.text))
        offsets = ";".join(f"{start + f.start()} {start + f.end()}" for f in fragments)
        label = configuration.add_label(mention.label)
        yield f"T{number}\t{label} {offsets}\t{' '.join(f[0] for f in fragments)}"
        if mention.assertion != PRESENT:
            yield f"A{number}\tAssertion T{number} {mention.assertion}"
        if mention.historical:
            yield f"A{len(mentions) + number}\tHistorical T{number}"
    for number, (subject, predicate, object_) in enumerate(links, 1):
        name = configuration.add_predicate(predicate)
        yield f"R{number}\t{name} Arg1:T{subject + 1} Arg2:T{object_ + 1}"


def write(
    records: Iterable[Record],
    directory: Path,
    diagnostics: Diagnostics,
    schema: Schema | None = None,
) -> None:
    """Create directory, and write a collection with its configuration.

    schema: labels and predicates to declare, so that annotators can add those that no record has.
    """
    configuration, empty_documents = Configuration(), []
    for label in schema.labels if schema else ():
        configuration.add_label(label)
    for predicate in schema.predicates if schema else ():
        configuration.add_predicate(predicate)
    directory.mkdir()
    for number, record in enumerate(records, 1):
        name = re.sub(r"[^\w-]", "_", record.id)[-60:] or str(number)
        while (directory / f"{name}.txt").exists():
            name += f"_{number}"
        lines = list(_format_annotations(record, configuration, diagnostics))
        (directory / f"{name}.txt").write_text(record.text, "utf-8", newline="")
        write_lines(directory / f"{name}.ann", lines)
        if record.labelled and not lines:
            empty_documents.append(name)
    configuration.write(directory)
    write_lines(directory / EMPTY_DOCUMENTS_FILE, empty_documents)
