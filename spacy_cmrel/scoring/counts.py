"""Precision, recall and F1 from sets."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

from ..annotations.record import Record

RecordPair = tuple[Record, Record]  # gold, predicted


@dataclass
class Counts:
    """The numbers of correct, predicted and gold items."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def add(self, gold: Set[Any], predicted: Set[Any]) -> None:
        """Count one document's items."""
        self.correct += len(gold & predicted)
        self.predicted += len(predicted)
        self.gold += len(gold)

    def scores(self) -> dict[str, float]:
        """Return precision `p`, recall `r`, F1 `f`, and the `gold` and `predicted` counts."""
        return {
            "p": self.correct / max(self.predicted, 1),
            "r": self.correct / max(self.gold, 1),
            "f": 2 * self.correct / max(self.predicted + self.gold, 1),
            "gold": self.gold,
            "predicted": self.predicted,
        }
