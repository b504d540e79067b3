"""The corpus reader that configs name."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import cycle, islice
from pathlib import Path

from spacy import registry
from spacy.language import Language
from spacy.training import Example

from ..annotations.alignment import split_record
from ..annotations.record import Record
from ..annotations.schema import Schema, rename_labels
from ..errors import InputError
from ..formats.corpus import label_entity_corpus, read_corpus
from ..pipeline.references import SOFT_LABELS_KEY, SUPERVISION_KEY, WINDOW_KEY
from ..storage.decoding import read_lines
from ..tokens.examples import make_examples
from .teachers import read_teachers

_EXAMPLE_CACHE: ContextVar[dict[str, list[Example]] | None] = ContextVar("examples", default=None)


@contextmanager
def cache_examples() -> Iterator[None]:
    """Return a context in which each corpus is read once. Use it for one pipeline only.

    spaCy resolves a new reader to initialize, to batch and to evaluate, so no reader can cache.
    """
    token = _EXAMPLE_CACHE.set({})
    try:
        yield
    finally:
        _EXAMPLE_CACHE.reset(token)


def assign_folds(records: Sequence[Record], fold_count: int) -> list[int]:
    """Return each record's fold. Records with the same id, or no id and one text, share a fold."""
    documents = list(dict.fromkeys(record.id or record.text for record in records))
    if len(documents) < 2:
        raise InputError("One document cannot be split for training and testing. Add more.")
    random.Random(0).shuffle(documents)
    folds = {document: i % fold_count for i, document in enumerate(documents)}
    return [folds[record.id or record.text] for record in records]


def _load_negative_examples(records: Sequence[Record], ratio: float) -> list[Record]:
    """Return enough texts with no triplet to make up ratio of the corpus, repeated if necessary.

    A model that has only seen sentences with a triplet predicts one in any text.
    """
    if not 0 <= ratio < 1:
        raise InputError(f"no_fact_share must be in [0, 1); got {ratio}.")
    negative_count = sum(not record.triplets for record in records)
    missing_count = int((ratio * len(records) - negative_count) / (1 - ratio))
    lines = list(read_lines(Path(__file__).with_name("negative_examples.txt")))
    return [Record(line.strip()) for line in islice(cycle(lines), max(missing_count, 0))]


def _build_examples(
    nlp: Language, records: Iterable[Record], user_data: dict[str, object], with_ents: bool = False
) -> Iterator[Example]:
    for example in make_examples(nlp, records, with_ents=with_ents):
        example.reference.user_data.update(user_data)
        yield example


@registry.readers("cmrel.Corpus.v1")
def make_corpus_reader(
    path: Path | list[Path] | None,
    format: str | None = None,
    window: int | None = None,
    gold_entities: bool = False,
    no_fact_share: float = 0.0,
    folds: int = 0,
    use_folds: Sequence[int] = (),
    teacher_labels: list[str] | None = None,
    label_map: dict[str, str] | None = None,
    partial: bool = False,
) -> Callable[[Language], Iterable[Example]]:
    """Return a reader of the labelled records of one source, or several, in any format.

    window: split documents into windows of this size, so that training batches are even.
    gold_entities: give the pipeline the gold entities as `doc.ents`.
    no_fact_share: add bundled sentences with no triplet until such texts are this ratio.
    folds, use_folds: assign each source's documents to this many folds, and read only these.
    teacher_labels: files of windows to add, whose triplets' scores are probabilities.
    label_map: new names for entity labels and predicates.
    partial: a source annotates only the labels and predicates that occur in it. That always
    holds for several sources.
    """
    cache_key = repr(locals())

    def read_examples(nlp: Language) -> Iterator[Example]:
        if path is None:
            raise InputError("A corpus has no path. Set paths.train and paths.dev.")
        paths = path if isinstance(path, list) else [path]
        all_records = []
        for source in paths:
            records = [
                r for r in label_entity_corpus(read_corpus(Path(source), format)) if r.labelled
            ]
            if label_map:
                records = [rename_labels(record, label_map) for record in records]
            user_data: dict[str, object] = {}
            if partial or len(paths) > 1:
                schema = Schema.from_records(records)
                user_data[SUPERVISION_KEY] = (schema.labels, schema.predicates)
            if folds:
                assigned = zip(records, assign_folds(records, folds), strict=True)
                records = [record for record, fold in assigned if fold in use_folds]
            if window:
                records = [part for record in records for part in split_record(record, window)]
                user_data[WINDOW_KEY] = True
            all_records += records
            yield from _build_examples(nlp, records, user_data, gold_entities)
        negatives = _load_negative_examples(all_records, no_fact_share)
        yield from _build_examples(nlp, negatives, {}, gold_entities)
        soft_records = read_teachers(teacher_labels or ())
        yield from _build_examples(nlp, soft_records, {SOFT_LABELS_KEY: True, WINDOW_KEY: True})

    def read_cached(nlp: Language) -> Iterable[Example]:
        cache = _EXAMPLE_CACHE.get()
        if cache is None:
            return read_examples(nlp)
        if cache_key not in cache:
            cache[cache_key] = list(read_examples(nlp))
        return cache[cache_key]

    return read_cached
