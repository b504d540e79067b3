"""Reading a corpus, and logging what it contained."""

from collections.abc import Iterator
from pathlib import Path

from ..annotations.record import Record
from ..annotations.schema import Schema
from ..console.log import logger
from ..console.progress import track_progress
from ..errors import Diagnostics, InputError
from .corpus import label_entity_corpus, read_corpus


def read_corpus_with_summary(
    path: Path,
    format: str | None,
    schema: Schema | None = None,
    *,
    encoding: str | None = None,
    text_field: str | None = None,
) -> Iterator[Record]:
    """Yield the corpus's records, then log its counts and what was repaired or skipped."""
    diagnostics, predicates = Diagnostics(), set[str]()
    documents = triplets = unlabelled = 0
    for record in track_progress(
        read_corpus(path, format, schema, diagnostics, encoding=encoding, text_field=text_field),
        "Reading",
        unit="doc",
    ):
        documents += 1
        triplets += len(record.triplets)
        unlabelled += not record.labelled
        predicates.update(triplet.predicate for triplet in record.triplets)
        yield record
    logger.info(
        f"{path}: {documents} documents, {triplets} triplets, {len(predicates)} predicates"
        + f", {unlabelled} documents unlabelled" * bool(unlabelled)
    )
    for line in diagnostics.format_lines():
        logger.info(line)


def read_labelled(path: Path, format: str | None = None) -> list[Record]:
    """Return all the corpus's records, after `label_entity_corpus`, and log its summary.

    Raise InputError if none is labelled.
    """
    records = label_entity_corpus(read_corpus_with_summary(path, format))
    if not any(record.labelled for record in records):
        raise InputError(f"{path}: no document is labelled with triplets or entities.")
    return records
