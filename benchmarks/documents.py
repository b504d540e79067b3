"""A pipeline's F1 on documents, and how often it returns a triplet where none is stated.

python benchmarks/documents.py MODEL CMEIE_DEV [RECORD_COUNT]
"""

import re
import sys
from dataclasses import replace
from itertools import batched, islice, pairwise
from pathlib import Path

from spacy_cmrel.annotations.record import Record, TripletAnnotation
from spacy_cmrel.evaluation.tables import format_percent, format_table
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.inference.loading import load_pipeline
from spacy_cmrel.inference.prediction import predict
from spacy_cmrel.scoring import metrics
from spacy_cmrel.text.normalization import normalize_text

TOPIC_PREFIX = re.compile("([^@。]{1,40})@")
RECORDS_PER_DOCUMENT = 20


def join_records(records: list[Record], separator: str) -> list[Record]:
    """Return documents that each have the texts and triplets of several records."""
    return [
        Record(separator.join(r.text for r in group), tuple(t for r in group for t in r.triplets))
        for group in batched(records, RECORDS_PER_DOCUMENT, strict=False)
    ]


def move_topic_to_heading(record: Record) -> Record:
    """Return the record with its topic prefix, if it has one, as a Markdown heading."""
    topic = TOPIC_PREFIX.match(record.text)
    if not topic:
        return record
    return replace(record, text=f"# {topic[1]}\n\n{record.text.replace(topic[0], '')}")


def select_cross_sentence_triplets(record: Record) -> Record:
    """Return the record with the triplets whose subject and object are in no sentence together."""
    normalized = normalize_text(record.text)
    sentences = [normalized.text[a:b] for a, b in pairwise([0, *normalized.sentence_ends])]

    def crosses_sentences(triplet: TripletAnnotation) -> bool:
        subject, object_ = (normalize_text(e.text).text for e in (triplet.subject, triplet.object))
        return not any(subject in sentence and object_ in sentence for sentence in sentences)

    return replace(record, triplets=tuple(filter(crosses_sentences, record.triplets)))


def format_f1(gold: list[Record], predicted: list[Record]) -> str:
    """Return the F1 of the predictions as a percentage."""
    return format_percent(metrics.compute_scores(zip(gold, predicted, strict=True))["cmrel_f"])


def main(model: str, dev_path: str, record_count: str = "") -> None:
    """Print the F1 for each layout of the first record_count records, or of all."""
    nlp = load_pipeline(model)
    dev = list(islice(read_corpus(Path(dev_path)), int(record_count) if record_count else None))
    plain = [record for record in dev if "@" not in record.text]
    layouts = {
        "Single records": dev,
        "20 to a document, one a line": join_records(dev, "\n"),
        "20 to a document, run together": join_records(dev, ""),
        "Topics as Markdown headings": list(map(move_topic_to_heading, dev)),
        "Records with no topic, single": plain,
        "Records with no topic, run together": join_records(plain, ""),
    }
    rows = []
    for name, gold in layouts.items():
        predicted = list(predict(nlp, gold))
        crossing = (list(map(select_cross_sentence_triplets, r)) for r in (gold, predicted))
        rows.append([name, format_f1(gold, predicted), format_f1(*crossing)])
    print(format_table(["Text", "F1", "F1 across sentences"], rows))
    negatives = Path(__file__).with_name("negative_examples.txt").read_text("utf-8").splitlines()
    false_count = sum(bool(doc._.triplets) for doc in nlp.pipe(negatives))
    print(f"\nA triplet for {false_count} of {len(negatives)} sentences that state none.")


if __name__ == "__main__":
    main(*sys.argv[1:])
