"""The inline markup of Sun, Huang and Zhang (2017), one document a line.

    <Relation DM><Method>针刺</Method>治疗<Disease>肩周炎</Disease></Relation DM>

A relation holds between all the entities inside its tags that the schema lets it join.
"""

import re
from collections.abc import Iterator
from itertools import permutations

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..annotations.schema import ACUPUNCTURE, Schema
from ..errors import Diagnostics, InputError
from . import sheets
from .source import Source

TAG = re.compile(r"<\s*(/?)\s*(?:(Relation)[\s_-]+([\w-]+)|([A-Z][A-Z_]+))\s*>", re.I | re.A)


def detect(source: Source) -> bool:
    """Return whether a corpus is requested from a text file whose first lines have a tag."""
    if source.options.texts_only or source.suffix in sheets.SUFFIXES:
        return False
    return not source.is_json and bool(TAG.search(source.head))


def read(source: Source) -> Iterator[Record]:
    """Yield the record of each line that is not blank."""
    schema, diagnostics = source.options.schema or ACUPUNCTURE, source.options.diagnostics
    for line_number, line in enumerate(source.read_lines(), 1):
        if line.strip():
            location = f"{source.path}, line {line_number}"
            yield parse_line(line.rstrip("\r\n"), location, schema, diagnostics)


def parse_line(line: str, source_location: str, schema: Schema, diagnostics: Diagnostics) -> Record:
    """Return the record of one line, whose text is the line without its tags."""
    labels = {name.lower(): name for name in schema.labels}
    predicates = {name.lower(): name for name in (*schema.predicates, "Null")}
    text, position = "", 0
    open_tags: dict[tuple[bool, str], list[int]] = {}
    entities, relations = [], []
    for tag in TAG.finditer(line):
        is_relation, tag_name = bool(tag[2]), tag[3] or tag[4]
        name = (predicates if is_relation else labels).get(tag_name.lower())
        if name is None:
            raise InputError(
                f"{source_location}: {tag[0]} is not in the schema. Pass your own as schema."
            )
        text, position = text + line[position : tag.start()], tag.end()
        starts = open_tags.setdefault((is_relation, name), [])
        if not tag[1]:
            starts.append(len(text))
        elif not starts:
            raise InputError(f"{source_location}: {tag[0]} closes nothing.")
        elif is_relation:
            relations.append((name, starts.pop(), len(text)))
        elif content := text[starts.pop() :].lstrip():
            start, content = len(text) - len(content), content.rstrip()
            entities.append((start, EntityAnnotation(content, name, (start, start + len(content)))))
    if unclosed := [name for (_, name), starts in open_tags.items() if starts]:
        raise InputError(f"{source_location}: the {unclosed[0]} tag is never closed.")
    triplets: list[TripletAnnotation] = []
    for predicate, start, end in relations:
        enclosed = [
            entity for offset, entity in entities if start <= offset <= end - len(entity.text)
        ]
        matches = [
            TripletAnnotation(subject, predicate, object_)
            for subject, object_ in permutations(enclosed, 2)
            if (subject.label, object_.label) in schema.pairs.get(predicate, ())
        ]
        if not matches and predicate != "Null":
            diagnostics.add(
                "Relations around no pair that they can join, not used", source_location, predicate
            )
        triplets += matches
    return Record(
        text + line[position:],
        tuple(dict.fromkeys(triplets)),
        tuple(e for _, e in entities),
        source_location=source_location,
    )
