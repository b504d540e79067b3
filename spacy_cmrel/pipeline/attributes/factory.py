"""The factory of `cmrel_attributes`."""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc


@Language.factory(
    "cmrel_attributes",
    assigns=["doc._.triplets", "doc._.entities", "doc.spans"],
    default_config={
        "drug_labels": ["药物"],
        "test_labels": ["检验"],
        "lesion_labels": ["疾病", "症状"],
        "test_names": [],
    },
)
def make_attributes(
    nlp: Language,
    name: str,
    drug_labels: list[str],
    test_labels: list[str],
    lesion_labels: list[str],
    test_names: list[str],
) -> Callable[[Doc], Doc]:
    """Return an AttributeExtractor, whose docstring describes the parameters."""
    from .component import AttributeExtractor

    return AttributeExtractor(
        drug_labels=drug_labels,
        test_labels=test_labels,
        lesion_labels=lesion_labels,
        test_names=test_names,
    )
