"""The `spo_list` format of CMeIE (both versions) and DuIE 1.0 and 2.0, and their schema files.

An object of DuIE 2.0 has slots. `@value` gives the predicate itself, and each other slot a
triplet of its own, such as 饰演_inWork.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..annotations.schema import ACUPUNCTURE, Schema
from ..errors import Diagnostics, InputError
from ..storage.decoding import read_lines
from ..storage.json_values import (
    FieldError,
    get_field,
    get_id,
    get_other_fields,
    iter_json_values,
    write_json_lines,
)
from . import jsonl
from .source import JsonValue

MAIN_SLOT = "@value"


def _get_slots(data: Any, key: str, *default: Any) -> dict[str, str]:
    value = get_field(data, key, (str, dict), *default)
    if isinstance(value, str):
        return {MAIN_SLOT: value}
    return {slot: get_field(value, slot, str) for slot in value}


def _get_predicate(data: Any, slot: str) -> str:
    return get_field(data, "predicate", str) + ("" if slot == MAIN_SLOT else f"_{slot}")


def _iter_triplets(spo: Any) -> Iterator[TripletAnnotation]:
    subject = EntityAnnotation(
        get_field(spo, "subject", str), get_field(spo, "subject_type", str, "")
    )
    labels = _get_slots(spo, "object_type", "")
    for slot, value in (_get_slots(spo, "object") or {MAIN_SLOT: ""}).items():
        yield TripletAnnotation(
            subject, _get_predicate(spo, slot), EntityAnnotation(value, labels.get(slot, ""))
        )


def detect(value: JsonValue) -> bool:
    """Return whether value has `spo_list`."""
    return value.has_keys("spo_list")


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of value."""
    data = value.data
    spos = get_field(data, "spo_list", list, None)
    triplets = tuple(triplet for spo in spos or () for triplet in _iter_triplets(spo))
    yield Record(
        get_field(data, "text", str),
        triplets,
        labelled=spos is not None,
        id=get_id(data),
        passthrough_fields=get_other_fields(data, (*jsonl.OUTPUT_FIELDS, "spo_list")),
    )


def write(records: Iterable[Record], stream: TextIO, diagnostics: Diagnostics) -> None:
    """Write one line a record."""
    write_json_lines(map(_record_to_dict, records), stream)


def _record_to_dict(record: Record) -> dict[str, Any]:
    """Return the record in CMeIE's form, which its leaderboard takes too."""
    data: dict[str, Any] = {"text": record.text}
    if record.labelled:
        data["spo_list"] = [
            {
                "predicate": triplet.predicate,
                "subject": triplet.subject.text,
                "subject_type": triplet.subject.label,
                "object": {MAIN_SLOT: triplet.object.text},
                "object_type": {MAIN_SLOT: triplet.object.label},
            }
            for triplet in {triplet.text_key: triplet for triplet in record.triplets}.values()
        ]
    return data | {k: v for k, v in record.passthrough_fields.items() if k != "spo_list"}


def read_schema(path: Path) -> Schema:
    """Return the schema in the file at path, or the built-in one if path is `acupuncture`."""
    if str(path) == "acupuncture" and not path.is_file():
        return ACUPUNCTURE
    signatures = []
    # CMeIE-V2's schema file starts with a comment.
    lines = ("\n" if line.lstrip().startswith("#") else line for line in read_lines(path))
    for line, row in iter_json_values(path, lines):
        try:
            for slot, label in _get_slots(row, "object_type").items():
                signatures.append(
                    (get_field(row, "subject_type", str), _get_predicate(row, slot), label)
                )
        except FieldError as error:
            raise InputError(f"{path}, line {line}: {error}.") from None
    if not signatures:
        raise InputError(f"{path}: the schema is empty.")
    return Schema(signatures)
