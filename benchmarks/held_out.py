"""F1 and calibration error when each half of dev is calibrated and thresholded on the other.

python benchmarks/held_out.py MODEL DEV
"""

import sys
from pathlib import Path

from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.inference.loading import load_pipeline
from spacy_cmrel.pipeline.extractor.component import get_neural_pipes
from spacy_cmrel.scoring.calibration import MIN_COMPETITOR_SCORE
from spacy_cmrel.scoring.counts import RecordPair
from spacy_cmrel.scoring.metrics import compute_scores, fit_calibration_and_threshold


def apply_tuning(
    pairs: list[RecordPair], tuning_pairs: list[RecordPair], competition: bool
) -> list[RecordPair]:
    """Return pairs, calibrated and thresholded as fitted on tuning_pairs."""
    calibration, threshold = fit_calibration_and_threshold(tuning_pairs, competition=competition)
    return [(gold, calibration(predicted).filter_by_score(threshold)) for gold, predicted in pairs]


def main(model: str, dev: str) -> None:
    """Print the scores with and without competition features."""
    nlp, gold = load_pipeline(model), list(read_corpus(Path(dev)))
    docs = (nlp.make_doc(record.text) for record in gold)
    candidates = get_neural_pipes(nlp)[0].predict_candidates(docs, MIN_COMPETITOR_SCORE)
    pairs = list(zip(gold, candidates, strict=True))
    even, odd = pairs[::2], pairs[1::2]
    for name, competition in (("The score alone", False), ("With competition", True)):
        same = compute_scores(apply_tuning(pairs, pairs, competition))
        held_out = compute_scores(
            apply_tuning(even, odd, competition) + apply_tuning(odd, even, competition)
        )
        print(
            f"{name}: F1 {100 * same['cmrel_f']:.2f} tuned on the same sentences, "
            f"{100 * held_out['cmrel_f']:.2f} on the other half (ECE {held_out['cmrel_ece']:.3f})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
