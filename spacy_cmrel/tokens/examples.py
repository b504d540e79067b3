"""Creating Docs and Examples from records."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import filter_spans

from ..annotations.record import Record
from .extensions import store_record


def make_doc(nlp: Language, record: Record, *, with_ents: bool) -> Doc:
    """Return a Doc of the record's text.

    with_ents: set `doc.ents` to its entities; of those that overlap, the longest.
    """
    doc = nlp.make_doc(record.text)
    if with_ents:
        spans = (
            doc.char_span(*m.span, label=m.label, alignment_mode="expand")
            for m in record.get_non_overlapping_entities()
            if m.span
        )
        doc.ents = filter_spans([span for span in spans if span])
    return doc


def make_examples(
    nlp: Language, records: Iterable[Record], *, with_ents: bool
) -> Iterator[Example]:
    """Yield an Example whose reference holds each record. with_ents: as for `make_doc`."""
    for record in records:
        predicted = make_doc(nlp, record, with_ents=with_ents)
        reference = predicted.copy()
        store_record(reference, record)
        yield Example(predicted, reference)
