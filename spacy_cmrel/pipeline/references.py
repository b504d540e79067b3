"""What the corpus reader records on a reference Doc, beside its annotations."""

from spacy.tokens import Doc

from ..annotations.schema import Supervision

SOFT_LABELS_KEY = "cmrel_soft"  # the triplets' scores are a teacher model's probabilities
WINDOW_KEY = "cmrel_window"  # the text is one model input already, and is not split again
SUPERVISION_KEY = "cmrel_supervision"


def get_supervision(reference: Doc) -> Supervision | None:
    """Return what the Doc's corpus annotates; None if it annotates everything."""
    supervision = reference.user_data.get(SUPERVISION_KEY)
    return Supervision(*supervision) if supervision else None
