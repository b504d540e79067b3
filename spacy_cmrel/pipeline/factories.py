"""spaCy imports this with every pipeline that it opens, so heavy imports are deferred."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from thinc.api import Model

from ..errors import require_extra
from .assertion import factory as _assertion  # noqa: F401
from .attributes import factory as _attributes  # noqa: F401
from .linker import factory as _linker  # noqa: F401
from .sections import factory as _sections  # noqa: F401

_SCORER = {"@scorers": "cmrel.Scorer.v1"}
_ASSIGNS = ["doc._.triplets", "doc._.entities", "doc.spans"]
_SCORE_WEIGHTS = {
    "cmrel_f": 1.0,
    "cmrel_p": 0.0,
    "cmrel_r": 0.0,
    "cmrel_entity_f": None,
    "cmrel_mention_f": None,
    "cmrel_per_type": None,
    "cmrel_per_overlap": None,
}


@Language.factory(
    "cmrel",
    assigns=_ASSIGNS,
    default_config={
        "model": {
            "@architectures": "cmrel.Extractor.v1",
            "encoder": {
                "@architectures": "cmrel.Encoder.v1",
                "name": "hfl/chinese-roberta-wwm-ext",
            },
            "head": {"@architectures": "cmrel.SpanCascade.v1"},
        },
        "window": 320,
        "adversarial": 0.0,
        "masking": 0.0,
        "threshold": None,
        "entity_threshold": None,
        "half_precision": True,
        "scorer": _SCORER,
    },
    default_score_weights=_SCORE_WEIGHTS,
)
def make_cmrel(
    nlp: Language,
    name: str,
    model: Model,
    window: int,
    adversarial: float,
    masking: float,
    threshold: float | None,
    entity_threshold: float | None,
    half_precision: bool,
    scorer: Callable[..., Any] | None,
) -> Any:
    """Return the neural component."""
    from .extractor.component import RelationExtractor

    return RelationExtractor(
        nlp.vocab,
        model,  # type: ignore[arg-type]
        name,
        window=window,
        adversarial=adversarial,
        masking=masking,
        threshold=threshold,
        entity_threshold=entity_threshold,
        half_precision=half_precision,
        scorer=scorer,
    )


@Language.factory(
    "cmrel_svm",
    requires=["doc.ents"],
    assigns=_ASSIGNS,
    default_config={
        "words": "zh_core_web_sm",
        "features": "default",
        "features_by_predicate": {},
        "max_distance": 150,
        "cross_sentences": None,
        "cost": None,
        "threshold": None,
        "scorer": _SCORER,
    },
    default_score_weights=_SCORE_WEIGHTS,
)
def make_svm(
    nlp: Language,
    name: str,
    words: str,
    features: str,
    features_by_predicate: dict[str, str],
    max_distance: int,
    cross_sentences: bool | None,
    cost: float | None,
    threshold: float | None,
    scorer: Callable[..., Any] | None,
) -> Any:
    """Return the SVM component."""
    with require_extra("svm"):
        from .svm.component import PairClassifier

    return PairClassifier(
        nlp.vocab,
        name,
        words=words,
        features=features,
        features_by_predicate=features_by_predicate,
        max_distance=max_distance,
        cross_sentences=cross_sentences,
        cost=cost,
        threshold=threshold,
        scorer=scorer,
    )
