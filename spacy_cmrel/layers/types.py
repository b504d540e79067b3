"""The inputs and outputs of the heads, and their base classes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn

from ..text.normalization import CharRange

Mentions = tuple[CharRange, ...]


@dataclass(frozen=True)
class EncoderOutput:
    """A batch of encoded windows, with one position a character."""

    texts: Sequence[str]
    hidden_states: Tensor  # (batch_size, length, hidden_size)
    mask: Tensor  # (batch_size, length): false at padding
    boundary_mask: Tensor  # (batch_size, length): true where an entity may start or end
    position_embeddings: Tensor  # (length, hidden_size)


class LabeledSpans(NamedTuple):
    """The mentions of one string, of which at least one has the label.

    As a prediction, its mentions are sorted by descending score. As a target, it has one mention
    if the corpus gives offsets, and a score below 1 if a teacher model labelled it.
    """

    label: int
    mentions: Mentions
    score: float = 1.0


class WindowTriplet(NamedTuple):
    """A predicted or target triplet. Its mentions and score are as in LabeledSpans."""

    subject: Mentions
    predicate: int
    object: Mentions
    score: float = 1.0


class IgnoredOutputs(NamedTuple):
    """The indices of the outputs that a window's corpus does not annotate. They get no loss.

    signatures: each (subject label, predicate) that the schema allows for an ignored predicate.
    """

    labels: tuple[int, ...] = ()
    predicates: tuple[int, ...] = ()
    signatures: tuple[tuple[int, int], ...] = ()


class WindowTargets(NamedTuple):
    """The training targets of a window of `length` characters."""

    length: int
    entities: list[LabeledSpans]
    triplets: list[WindowTriplet]
    ignored: IgnoredOutputs = IgnoredOutputs()


class LabelProjection(nn.Module):
    """A module whose last layer has output units for each label."""

    project: nn.Linear
    bias: nn.Parameter

    def get_output_keys(self, labels: Sequence[str]) -> list[Hashable]:
        """Return a key for each output unit of `project`, and of the flattened `bias`."""
        raise NotImplementedError


class Head(nn.Module):
    """Predicts triplets from encoded windows."""

    @property
    def output(self) -> LabelProjection:
        """The module that scores predicates."""
        raise NotImplementedError

    def set_priors(self, targets: Sequence[WindowTargets]) -> None:
        """Initialize the output biases from the frequency of each tag in the training data."""
        raise NotImplementedError

    def compute_loss(
        self,
        batch: EncoderOutput,
        targets: Sequence[WindowTargets],
        subject_mask: Tensor | None = None,
    ) -> Tensor:
        """Return the loss, summed over the batch.

        subject_mask: (batch_size, length), false where it is unknown whether a subject starts or
        ends. Default: `batch.boundary_mask`.
        """
        raise NotImplementedError

    def decode(self, batch: EncoderOutput, min_score: float = 0.0) -> list[list[WindowTriplet]]:
        """Return each window's triplets. Those that score below min_score may be pruned."""
        raise NotImplementedError


class Tagger(LabelProjection):
    """Predicts labelled spans from sequences of hidden states: either stage of a cascade."""

    def set_priors(self, targets: Sequence[LabeledSpans], token_count: int) -> None:
        """Initialize the biases. A loss that ignores the ratio of negatives needs no prior."""

    def compute_loss(
        self,
        hidden_states: Tensor,
        boundary_mask: Tensor,
        targets: Sequence[Sequence[LabeledSpans]],
        label_mask: Tensor | None = None,
    ) -> Tensor:
        """Return the loss, summed over the batch.

        hidden_states: (batch_size, length, hidden_size).
        boundary_mask: (batch_size, length), true where a span may start or end.
        label_mask: (batch_size, label_count), false for the labels that get no loss.
        """
        raise NotImplementedError

    def decode(
        self,
        hidden_states: Tensor,
        boundary_mask: Tensor,
        texts: Sequence[str],
        min_score: float = 0.0,
    ) -> list[list[LabeledSpans]]:
        """Return each sequence's labelled strings. Those below min_score may be pruned."""
        raise NotImplementedError
