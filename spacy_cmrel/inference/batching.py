"""Grouping records into batches by text length."""

from collections.abc import Iterable, Iterator

from ..annotations.record import Record

MAX_BATCH_CHARACTERS = 30_000
MIN_BATCH_CHARACTERS = 4_000
_RECORD_OVERHEAD = 10  # in characters, so that a batch of empty texts is bounded too

Batch = list[Record]


def iter_batches(records: Iterable[Record], character_count: int | None = None) -> Iterator[Batch]:
    """Yield lists of consecutive records, with about MAX_BATCH_CHARACTERS characters each.

    character_count: the total length of the texts. If it is given, the last batches shrink to
        MIN_BATCH_CHARACTERS, so that parallel workers finish together. Batches do not depend on
        the worker count, so neither do the scores.
    """
    remaining = float("inf") if character_count is None else character_count
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.text) + _RECORD_OVERHEAD
        remaining -= len(record.text)
        if size >= min(MAX_BATCH_CHARACTERS, max(MIN_BATCH_CHARACTERS, remaining / 3)):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
