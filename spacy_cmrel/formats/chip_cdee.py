"""CHIP-CDEE: clinical findings, each with its sites, descriptors and assertion, as strings."""

from collections.abc import Iterator

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..annotations.triplet import PRESENT
from ..storage.json_values import FieldError, get_field, get_id, get_strings
from .source import JsonValue

FINDING_LABEL = "症状"
_PREDICATES = {"anatomy_list": "部位", "character": "描述"}  # each is its object's label too
_ASSERTIONS = {"": PRESENT, "肯定": PRESENT, "否定": "negated", "不确定": "uncertain"}


def detect(value: JsonValue) -> bool:
    """Return whether value has a list called `event`."""
    return value.has_keys("event") and isinstance(value.data["event"], list)


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of value: each finding is an entity, and the subject of its triplets."""
    events = get_field(value.data, "event", list, None)
    findings, triplets = [], []
    for event in events or ():
        tendency = get_field(event, "tendency", str, "").strip()
        if tendency not in _ASSERTIONS:
            raise FieldError(f"'tendency' must be empty, 肯定, 否定 or 不确定; got '{tendency}'")
        name = get_field(event, "core_name", str).strip()
        if not name:
            value.options.diagnostics.add(
                "Findings with no name, not used", value.source_location, str(event)
            )
            continue
        finding = EntityAnnotation(name, FINDING_LABEL, assertion=_ASSERTIONS[tendency])
        findings.append(finding)
        triplets += [
            TripletAnnotation(finding, predicate, EntityAnnotation(text.strip(), predicate))
            for key, predicate in _PREDICATES.items()
            for text in get_strings(event, key)
            if text.strip()
        ]
    yield Record(
        get_field(value.data, "text", str),
        tuple(dict.fromkeys(triplets)),
        tuple(dict.fromkeys(findings)),
        labelled=events is not None,
        id=get_id(value.data) or value.default_id,
    )
