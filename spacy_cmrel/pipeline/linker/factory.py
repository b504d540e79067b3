"""The factory of `cmrel_linker`."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "cmrel_linker",
    assigns=["doc._.triplets", "doc._.entities", "doc.spans"],
    default_config={"labels": None, "min_score": 0.9},
)
def make_linker(nlp: Language, name: str, labels: list[str] | None, min_score: float) -> Any:
    """Return a ConceptLinker, which has no vocabulary until it is initialized or loaded."""
    from .component import ConceptLinker

    return ConceptLinker(name, labels=labels, min_score=min_score)
