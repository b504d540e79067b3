"""Markdown tables, aligned so that they also read well in a terminal."""

from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import east_asian_width

BREAKDOWNS = {
    "cmrel_per_type": "Predicate",
    "cmrel_entity_per_type": "Entity label",
    "cmrel_per_overlap": "Overlap class",
    "cmrel_per_count": "Triplets in the text",
}
_OVERALL_PREFIXES = {
    "Triplets": "cmrel_",
    "Mentions": "cmrel_mention_",
    "Entities": "cmrel_entity_",
}


def get_display_width(text: str) -> int:
    """Return the number of terminal columns that text takes. A Chinese character takes two."""
    return sum(2 if east_asian_width(character) in ("W", "F") else 1 for character in text)


def format_percent(value: float) -> str:
    """Return a fraction as a percentage with two decimals and no % sign."""
    return f"{100 * value:.2f}"


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table whose first column is aligned left, and the others right."""
    cells = [[str(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(get_display_width, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])

    def pad_cell(column_index: int, cell: str) -> str:
        padding = " " * (widths[column_index] - get_display_width(cell))
        return padding + cell if column_index else cell + padding

    return "\n".join(
        f"| {' | '.join(pad_cell(*cell) for cell in enumerate(row))} |" for row in cells
    )


def build_overall_rows(scores: dict[str, Any]) -> list[list[str]]:
    """Return a name, precision, recall and F1 for each micro average that scores has."""
    return [
        [name, *(format_percent(scores[prefix + measure]) for measure in "prf")]
        for name, prefix in _OVERALL_PREFIXES.items()
        if scores[f"{prefix}f"] is not None
    ]


def build_breakdown_rows(breakdown: dict[str, dict[str, float]]) -> list[list[object]]:
    """Return a name, precision, recall, F1, gold count and predicted count for each entry."""
    return [
        [name, *(format_percent(row[measure]) for measure in "prf"), row["gold"], row["predicted"]]
        for name, row in breakdown.items()
    ]


def format_assertion_accuracy(scores: dict[str, Any]) -> str:
    """Return a line with the assertion accuracy; an empty string if the gold has no assertions."""
    accuracy = scores["cmrel_assertion_accuracy"]
    if accuracy is None:
        return ""
    return f"Assertion accuracy on correctly predicted entities: {format_percent(accuracy)}"


def format_score_tables(scores: dict[str, Any]) -> str:
    """Return the micro averages, the assertion accuracy and each breakdown that is not empty."""
    blocks = [
        format_table(["Micro average", "P", "R", "F1"], build_overall_rows(scores)),
        format_assertion_accuracy(scores),
    ]
    for key, heading in BREAKDOWNS.items():
        if scores[key]:
            header = [heading, "P", "R", "F1", "Gold", "Predicted"]
            blocks.append(format_table(header, build_breakdown_rows(scores[key])))
    return "\n\n".join(filter(None, blocks))
