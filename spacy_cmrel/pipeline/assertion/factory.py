"""The factory of `cmrel_assertion`."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "cmrel_assertion",
    assigns=["doc._.triplets", "doc._.entities", "doc.spans"],
    default_config={"cues": {}},
)
def make_assertion(nlp: Language, name: str, cues: dict[str, Any]) -> Any:
    """Return an AssertionDetector, whose docstring describes the parameters."""
    from .component import AssertionDetector

    return AssertionDetector(cues)
