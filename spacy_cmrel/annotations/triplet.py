"""The values that users read from a Doc."""

from dataclasses import KW_ONLY, dataclass

PRESENT = "present"


def combine_assertions(subject: str, object: str) -> str:
    """Return the assertion that is not `present`. Of two, `negated` wins, then the object's."""
    return subject if object == PRESENT or subject == "negated" else object


@dataclass(frozen=True, order=True)
class Concept:
    """An entry of the user's vocabulary, with the probability that a mention refers to it."""

    code: str
    name: str
    score: float


@dataclass(frozen=True)
class Entity:
    """A typed mention, with `doc.text[start_char:end_char] == text`.

    assertion: present, negated, uncertain, hypothetical, family or allergy.
    cue: the text that set the assertion, such as 否认.
    historical: whether the mention is about the past. It is independent of the assertion.
    section: the canonical name of the enclosing section, such as 家族史.
    concept: the vocabulary entry, once a linker has set it.
    """

    text: str
    label: str
    start_char: int
    end_char: int
    _: KW_ONLY
    assertion: str = PRESENT
    cue: str | None = None
    historical: bool = False
    section: str | None = None
    concept: Concept | None = None


@dataclass(frozen=True)
class Triplet:
    """A relation between two entities, with a score from 0 to 1."""

    subject: Entity
    predicate: str
    object: Entity
    _: KW_ONLY
    score: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.score <= 1:
            raise ValueError(f"score must be in [0, 1]; got {self.score}.")

    @property
    def assertion(self) -> str:
        """The combination of the subject's and the object's assertions."""
        return combine_assertions(self.subject.assertion, self.object.assertion)
