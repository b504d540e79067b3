"""Score assertions on a corpus that labels them, such as CHIP-CDEE.

python benchmarks/assertion.py CORPUS [--start 1300] [--stop N] [--model PIPELINE]

It scores `cmrel_sections` and `cmrel_assertion` on the gold mentions and, with --model, a trained
pipeline on its own entities. A gold entity with no offsets is scored only if its string occurs
once in the text and has one assertion.
"""

import argparse
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_cmrel import Entity
from spacy_cmrel.annotations.record import EntityAnnotation, Record
from spacy_cmrel.formats.corpus import read_corpus

RULE_COMPONENTS = ("cmrel_sections", "cmrel_assertion", "cmrel_attributes")
ConfusionMatrix = Counter[tuple[str, str | None]]  # gold and predicted assertion; None if not found


def get_gold_mentions(record: Record) -> list[EntityAnnotation]:
    """Return the record's entities whose offsets and assertion are unambiguous."""
    counts = Counter(entity.text for entity in record.entities)
    mentions = (
        entity.resolve_offsets(record.text)
        for entity in record.entities
        if entity.span or counts[entity.text] == record.text.count(entity.text) == 1
    )
    return list(filter(None, mentions))


def count_assertions(records: list[Record], docs: list[Doc]) -> ConfusionMatrix:
    """Return the confusion matrix. The shortest entity that covers a mention gives its result."""
    counts: ConfusionMatrix = Counter()
    for record, doc in zip(records, docs, strict=True):
        entities = sorted(doc._.entities, key=lambda entity: len(entity.text))
        for mention in get_gold_mentions(record):
            start, end = mention.span
            covering = (
                e.assertion for e in entities if e.start_char <= start and end <= e.end_char
            )
            counts[mention.assertion, next(covering, None)] += 1
    return counts


def score_gold_mentions(records: list[Record]) -> None:
    """Print the accuracy, and the F1 of each assertion, of the rules on the gold mentions."""
    nlp = spacy.blank("zh")
    nlp.add_pipe("cmrel_sections")
    nlp.add_pipe("cmrel_assertion")
    docs = [nlp.make_doc(record.text) for record in records]
    for record, doc in zip(records, docs, strict=True):
        doc._.entities = [Entity(m.text, m.label, *m.span) for m in get_gold_mentions(record)]
    counts = count_assertions(records, list(nlp.pipe(docs)))
    correct_count = sum(count for (gold, predicted), count in counts.items() if gold == predicted)
    print(f"Gold mentions: accuracy {correct_count / counts.total():.2%} of {counts.total()}")
    for name in sorted({gold for gold, _ in counts}):
        denominator = sum(count * pair.count(name) for pair, count in counts.items())
        print(f"  F1 of {name}: {2 * counts[name, name] / denominator:.1%}")


def print_error_rates(counts: ConfusionMatrix) -> None:
    """Print how often a finding that the model found has the opposite assertion."""
    for gold, wrong in (("negated", "present"), ("present", "negated")):
        total = sum(count for pair, count in counts.items() if pair[0] == gold)
        found_count = total - counts[gold, None]
        print(
            f"  {gold} returned as {wrong}: {counts[gold, wrong] / max(found_count, 1):.1%} "
            f"({counts[gold, wrong]} of {found_count} found, of {total})"
        )


def score_pipeline(nlp: Language, records: list[Record]) -> None:
    """Print the pipeline's error rates, and the share of its CPU time that the rules take."""
    rule_names = [name for name in nlp.pipe_names if name in RULE_COMPONENTS]
    start_time = time.process_time()
    docs = list(nlp.pipe((record.text for record in records), disable=rule_names))
    model_end_time = time.process_time()
    for name in rule_names:
        docs = list(map(nlp.get_pipe(name), docs))
    end_time = time.process_time()
    print("Predicted entities:")
    print_error_rates(count_assertions(records, docs))
    share = (end_time - model_end_time) / (end_time - start_time)
    print(f"  {', '.join(rule_names)}: {share:.1%} of the CPU time")


def main() -> None:
    """Parse the arguments and print the scores."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--start", type=int, default=0, help="the index of the first text")
    parser.add_argument("--stop", type=int, help="the index after the last text")
    parser.add_argument("--model", type=Path, help="a trained pipeline")
    arguments = parser.parse_args()
    records = list(islice(read_corpus(arguments.corpus), arguments.start, arguments.stop))
    score_gold_mentions(records)
    if arguments.model:
        score_pipeline(spacy.load(arguments.model), records)


if __name__ == "__main__":
    main()
