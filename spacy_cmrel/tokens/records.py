"""Reading records from the Docs that users pass."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from spacy.tokens import Doc

from ..annotations.record import Record
from .extensions import get_record

Docs = Doc | Iterable[Doc | tuple[Doc, Any]]


def iter_records(docs: Docs) -> Iterator[Record]:
    """Yield each Doc's record. Its id is the `as_tuples` context, its own, or its index."""
    for index, item in enumerate([docs] if isinstance(docs, Doc) else docs):
        doc, context = item if isinstance(item, tuple) else (item, None)
        record = get_record(doc)
        record_id = record.id or str(index) if context is None else str(context)
        yield replace(record, triplets=tuple(record.get_resolved_triplets()), id=record_id)
