"""Running a pipeline over records in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from spacy.language import Language

from ..annotations.record import Record
from ..annotations.serialization import record_to_dict
from ..storage.json_values import dump_json_line
from ..tokens.examples import make_doc
from ..tokens.extensions import get_record
from .batching import Batch, iter_batches


def needs_entities(nlp: Language) -> bool:
    """Return whether a component requires `doc.ents` and no earlier one assigns them."""
    for name in nlp.pipe_names:
        meta = nlp.get_pipe_meta(name)
        if "doc.ents" in (*meta.assigns, *meta.requires):
            return "doc.ents" not in meta.assigns
    return False


def predict(nlp: Language, records: Iterable[Record]) -> Iterator[Record]:
    """Yield each record with the predicted entities and triplets, in input order."""
    for batch in iter_batches(records):
        yield from predict_batch(nlp, batch)


def predict_batch(nlp: Language, batch: Batch) -> Batch:
    """Return each record of batch with the predicted entities and triplets, in input order."""
    with_ents = needs_entities(nlp)
    docs = nlp.pipe((make_doc(nlp, r, with_ents=with_ents) for r in batch), batch_size=len(batch))
    return [
        replace(
            record,
            triplets=tuple(prediction.get_resolved_triplets()),
            entities=prediction.entities,
            labelled=True,
        )
        for record, prediction in zip(batch, map(get_record, docs), strict=True)
    ]


def predict_json_lines(nlp: Language, batch: Batch) -> bytes:
    """Return the predictions for batch in the `jsonl` format, encoded as UTF-8."""
    lines = (dump_json_line(record_to_dict(record)) + "\n" for record in predict_batch(nlp, batch))
    # An unpaired surrogate in a passthrough field becomes the JSON escape that it came from.
    return "".join(lines).encode("utf-8", "backslashreplace")
