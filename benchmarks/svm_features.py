"""Score the SVM's feature templates on one corpus, segmenting it only once.

python benchmarks/svm_features.py TRAIN DEV [WORDS]

WORDS is the pipeline that segments and tags. Default: zh_core_web_sm.
"""

import sys
from pathlib import Path

import spacy

from spacy_cmrel.annotations.record import Record, get_offset_key
from spacy_cmrel.evaluation.tables import format_percent, format_table
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.pipeline.svm.component import PairClassifier, select_frequent_signatures
from spacy_cmrel.pipeline.svm.document import TokenizedDocument
from spacy_cmrel.pipeline.svm.segmenter import Segmenter
from spacy_cmrel.scoring.metrics import compute_pr_curve

PAPER_GROUPS = ["verb", "entity_words", "distance", "clause", "separation"]
TEMPLATES = [
    "baseline",
    *(f"baseline {group}" for group in PAPER_GROUPS),
    "paper",
    "paper between",
    "default",
]


def compute_best_f1(pairs: list[tuple[Record, Record]]) -> float:
    """Return the highest F1 by offsets over all thresholds."""
    return max(counts.scores()["f"] for _, counts in compute_pr_curve(pairs, get_offset_key))


def remove_cross_sentence_triplets(record: Record, document: TokenizedDocument) -> Record:
    """Return record with only the triplets whose subject and object share a sentence."""
    sentence_indices = {m.entity.span: m.sentence_index for m in document.mentions}
    triplets = (
        triplet
        for triplet in record.triplets
        if sentence_indices.get(triplet.subject.span) == sentence_indices.get(triplet.object.span)
    )
    return Record(record.text, tuple(triplets))


def main(train_path: str, dev_path: str, segmenter_name: str = "zh_core_web_sm") -> None:
    """Print a table of each template's F1."""
    segmenter = Segmenter.load(segmenter_name)
    train, dev = (list(read_corpus(Path(path))) for path in (train_path, dev_path))
    train_documents, dev_documents = (
        [TokenizedDocument(r.text, r.get_non_overlapping_entities(), segmenter) for r in records]
        for records in (train, dev)
    )
    rows = []
    for features in TEMPLATES:
        pipe = PairClassifier(spacy.blank("zh").vocab, features=features)
        pipe.cfg["schema"] = select_frequent_signatures(train)
        pipe.fit(train, train_documents)
        predictions = [Record("", tuple(t)) for t in pipe.classify_pairs(dev_documents)]
        pairs = list(zip(dev, predictions, strict=True))
        sentence_pairs = [
            tuple(remove_cross_sentence_triplets(record, document) for record in pair)
            for pair, document in zip(pairs, dev_documents, strict=True)
        ]
        scores = (compute_best_f1(pairs), compute_best_f1(sentence_pairs))
        rows.append([features, *map(format_percent, scores)])
    print(format_table(["Features", "All relations", "Inside a sentence"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
