"""The JSON bodies of the API. Responses are not validated: their models are for OpenAPI."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class ExtractRequest(_Body):
    """The texts to process, each a whole document."""

    texts: Annotated[list[str], Field(fail_fast=True, examples=[["肺炎可见发热，无咯血。"]])]


class Concept(_Body):
    """An entry of the linker's vocabulary."""

    code: str
    name: str
    score: float


class Entity(_Body):
    """A typed mention. Fields that are not required are omitted at their defaults."""

    text: str
    label: str
    start_char: int
    """An offset into the document's text, in Unicode code points."""
    end_char: int
    """Exclusive."""
    assertion: str
    """present, negated, uncertain, hypothetical, family or allergy."""
    cue: str | None = None
    """The text that set the assertion."""
    historical: bool = False
    section: str | None = None
    """The canonical name of the enclosing section."""
    concept: Concept | None = None


class Triplet(_Body):
    """A relation between two entities."""

    subject: Entity
    predicate: str
    object: Entity
    score: Annotated[float, Field(ge=0, le=1)]
    assertion: str
    """The combination of the subject's and the object's assertions."""


class Document(_Body):
    """One text with its annotations."""

    text: str
    entities: list[Entity]
    triplets: list[Triplet]


class ExtractResponse(_Body):
    """One document for each text, in the order of the request."""

    documents: list[Document]


class HealthResponse(_Body):
    """The server's status, and the version of spacy-cmrel."""

    status: str
    version: str


class ErrorResponse(_Body):
    """The cause of an error. It never quotes a text."""

    detail: str
