"""A random sample of a corpus, for a learning curve: sample_corpus.py CORPUS N OUT [WINDOW].

With WINDOW, documents are split into windows of that size, and those with a triplet are sampled.
"""

import random
import sys
from pathlib import Path

from spacy_cmrel.annotations.alignment import split_record
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.inference.output import write_corpus


def main(corpus: str, n: str, out: str, window: str = "") -> None:
    records = list(read_corpus(Path(corpus)))
    if window:
        records = [w for record in records for w in split_record(record, int(window)) if w.triplets]
    random.Random(0).shuffle(records)
    write_corpus(records[: int(n)], Path(out), "jsonl")


if __name__ == "__main__":
    main(*sys.argv[1:])
