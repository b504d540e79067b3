"""The `cmrel_*` scores, for spaCy's Examples."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy import registry
from spacy.training import Example

from ..annotations.record import Record
from ..scoring.counts import RecordPair
from ..scoring.metrics import compute_scores
from ..tokens.extensions import get_record
from .references import get_supervision


def pair_with_gold(example: Example, predicted: Record) -> RecordPair:
    """Return the example's gold, and the predictions of the kinds that its corpus annotates."""
    supervision = get_supervision(example.reference)
    gold = get_record(example.reference)
    return gold, supervision.filter_record(predicted) if supervision else predicted


def score_examples(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Return every `cmrel_*` score."""
    return compute_scores(pair_with_gold(eg, get_record(eg.predicted)) for eg in examples)


@registry.scorers("cmrel.Scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    """Return the default scorer of `cmrel` and `cmrel_svm`."""
    return score_examples
