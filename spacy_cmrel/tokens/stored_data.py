"""The plain data in `doc._.cmrel_data`, and a cache of its parsed form.

Only plain data survives DocBin, `to_bytes`, `to_json` and `n_process`, so it is the source of
truth. The cache lives outside the Doc, and an entry is used only while the data is unchanged.
"""

import pickle
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from spacy.tokens import Doc

from ..annotations import serialization
from ..annotations.record import Record
from ..errors import InputError

DATA_VERSION = 1
_DATA_KEY: Any = ("._.", "cmrel_data", None, None)
_ESCAPED_KEY = "escaped_fields"  # holds the passthrough fields whose names are reserved
_RESERVED_KEYS = frozenset({"version", "id", "text", "entities", "triplets", _ESCAPED_KEY})


@dataclass(slots=True)
class ParsedData:
    """A Doc's record.

    data, snapshot: the plain data that the record stands for, and its pickle at that time.
    derived: values computed from the record, by name.
    """

    record: Record
    data: dict[str, Any] | None
    snapshot: bytes
    derived: dict[str, Any] = field(default_factory=dict)


_CACHE: WeakKeyDictionary[Doc, ParsedData] = WeakKeyDictionary()


def _encode_record(record: Record) -> dict[str, Any]:
    data = serialization.record_to_dict(replace(record, passthrough_fields={}), record.entities)
    del data["text"]
    for name, value in record.passthrough_fields.items():
        (data.setdefault(_ESCAPED_KEY, {}) if name in _RESERVED_KEYS else data)[name] = value
    return {"version": DATA_VERSION, **data}


def _decode_record(data: dict[str, Any], text: str) -> Record:
    version = data.get("version")
    if not isinstance(version, int) or version > DATA_VERSION:
        raise InputError(
            f"doc._.cmrel_data['version'] must be at most {DATA_VERSION}; got {version!r}. "
            "If a later spacy-cmrel saved this Doc, upgrade the package."
        )
    fields = {name: value for name, value in data.items() if name not in _RESERVED_KEYS}
    record = serialization.record_from_dict({**data, "text": text})
    return replace(record, passthrough_fields=fields | data.get(_ESCAPED_KEY, {}))


def read_data(doc: Doc, *, detect_mutation: bool = True) -> ParsedData:
    """Return the parsed form of the Doc's data. A Doc with none has an unlabelled record.

    detect_mutation: whether to notice in-place edits of the data, which takes time linear in its
        size. Assignment of new data is always noticed.
    """
    data, parsed = doc.user_data.get(_DATA_KEY), _CACHE.get(doc)
    if data is None:
        if detect_mutation or parsed is None or parsed.data is not None:
            parsed = _CACHE[doc] = ParsedData(Record(doc.text, labelled=False), None, b"")
        return parsed
    if (
        parsed is None
        or parsed.data is not data
        or (detect_mutation and parsed.snapshot != pickle.dumps(data))
    ):
        parsed = _CACHE[doc] = ParsedData(_decode_record(data, doc.text), data, pickle.dumps(data))
    return parsed


def write_data(doc: Doc, record: Record, *, cache: bool) -> None:
    """Replace the Doc's data by the record, whose text must be the Doc's.

    cache: whether to keep the record, so that the next `read_data` need not parse it.
    """
    data = doc.user_data[_DATA_KEY] = _encode_record(record)
    if cache:
        triplets = record.triplets if record.labelled else ()
        stored = replace(record, triplets=triplets, source_location="")
        _CACHE[doc] = ParsedData(stored, data, pickle.dumps(data))
