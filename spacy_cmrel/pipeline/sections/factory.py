"""The factory of `cmrel_sections`."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "cmrel_sections",
    assigns=["doc._.triplets", "doc._.entities", "doc.spans"],
    default_config={"names": {}, "excluded_predicates": {}},
)
def make_sections(
    nlp: Language,
    name: str,
    names: dict[str, list[str]],
    excluded_predicates: dict[str, list[str]],
) -> Any:
    """Return a SectionDetector, whose docstring describes the parameters."""
    from .component import SectionDetector

    return SectionDetector(names=names, excluded_predicates=excluded_predicates)
