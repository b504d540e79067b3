"""Rendering the structure of Word and PDF documents as Markdown, which the pipeline reads."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

MAX_HEADING_LEVEL = 6
_EXPONENT = re.compile("[-−]?[0-9]")


def format_heading(title: str, level: int) -> str:
    """Return a heading line. Level 1 is the outermost."""
    return f"{'#' * min(level, MAX_HEADING_LEVEL)} {' '.join(title.split())}"


def format_table(rows: Iterable[Sequence[str]]) -> str:
    """Return a pipe table with one line for each non-empty row; the first is the header.

    A row with a single cell, as in a form whose table is only layout, becomes ordinary paragraphs.
    """
    blocks = []
    for is_single_cell, group in groupby(filter(any, rows), lambda row: len(row) == 1):
        if is_single_cell:
            blocks += [row[0] for row in group]
        else:
            header, *body = group
            blocks.append("\n".join(map(_format_row, [header, ["---"] * len(header), *body])))
    return join_blocks(blocks)


def _format_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def format_superscript(preceding_text: str, superscript: str) -> str:
    """Return superscript, after a caret if it is an exponent: 10^9 must not become 109."""
    is_exponent = preceding_text.endswith("10") and _EXPONENT.match(superscript)
    return f"^{superscript}" if is_exponent else superscript


def join_blocks(blocks: Iterable[str]) -> str:
    """Return the non-empty paragraphs, headings and tables, separated by blank lines."""
    return "\n".join(f"{block.strip()}\n" for block in blocks if block.strip())
