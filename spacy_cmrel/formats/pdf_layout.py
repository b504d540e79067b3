"""Reconstructing paragraphs and headings from the positioned lines of a PDF.

Coordinates are in points from the page's top left corner. An em is a line's font size.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from .markdown import format_heading, join_blocks

MARGIN_RATIO = 0.095  # of the page height, at the top and the bottom, where running headers are
MAX_HEADING_LENGTH = 60
_PAGE_NUMBER = re.compile(r"[-–—·•\s]*(?:第\s*)?[0-9]+\s*(?:页|/\s*[0-9]+)?[-–—·•\s]*")
_SENTENCE_END = re.compile(r"[。！？!?][”’）)]?$")
_ITEM_START = re.compile(
    r"[•·●■◆【]|第[一二三四五六七八九十0-9]+[章节]|[（(]?[一二三四五六七八九十0-9]{1,3}[、.．)） ]"
)
_FIELD_START = re.compile(r"[\u4e00-\u9fff]{2,6}[：:]")
# What a line breaker moves to the next line as a unit: a word, or a character with punctuation.
_UNBREAKABLE_PREFIX = re.compile(r"[（《“(]*(?:[!-\u2dff]+|.)[，。、；：！？）》”%℃]*")


class Line(NamedTuple):
    """The text on one baseline, or a whole table.

    is_tabular: it is a table, or has gaps between cells, so is never part of a paragraph.
    """

    text: str
    left: float
    right: float
    top: float
    size: float
    is_bold: bool = False
    is_tabular: bool = False


class Page(NamedTuple):
    """A page's size, and its lines in reading order."""

    width: float
    height: float
    lines: list[Line]


def join_wrapped_lines(texts: Iterable[str]) -> str:
    """Return the texts concatenated, with a space only between two ASCII words."""
    return re.sub("(?<=[!-,.0-~])\n(?=[0-9A-Za-z])", " ", "\n".join(texts)).replace("\n", "")


def _get_body_size(pages: list[Page]) -> float:
    lengths: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            lengths[line.size] += len(line.text) if line.size else 0
    return max(lengths, key=lengths.__getitem__, default=0)


def _remove_running_headers(pages: list[Page], body_size: float) -> list[Page]:
    """Remove from the margins page numbers, and lines that repeat except for their digits."""

    def get_margin_key(page: Page, line: Line) -> str | None:
        margin = MARGIN_RATIO * page.height
        if margin < line.top + line.size and line.top < page.height - margin:
            return None
        return re.sub("[0-9]+", "0", line.text) if 0 < line.size <= body_size else None

    counts = Counter(k for p in pages for k in {get_margin_key(p, line) for line in p.lines})

    def is_content(page: Page, line: Line) -> bool:
        key = get_margin_key(page, line)
        return not key or not (counts[key] >= max(2, len(pages) / 4) or _PAGE_NUMBER.fullmatch(key))

    return [p._replace(lines=[line for line in p.lines if is_content(p, line)]) for p in pages]


def _get_text_right(pages: list[Page], page_width: float) -> float:
    """Return the 97th percentile of the lines' right ends, since a few overflow the margin."""
    lines = (line for page in pages if page.width == page_width for line in page.lines)
    ends = sorted((line.right for line in lines if not line.is_tabular), reverse=True)
    return ends[len(ends) * 3 // 100] if ends else 0


def _find_right_edges(page: Page, text_right: float) -> list[float]:
    """Return the coordinates at which the page's lines wrap.

    text_right: the right edge of the text on the pages of this width.
    """
    lines = [line for line in page.lines if not line.is_tabular]
    ends = [line.right for line in lines if line.right - line.left > 0.25 * page.width]
    edges = [end for end in ends if sum(abs(end - other) < 2 for other in ends) >= 4]
    edges = [edge for edge in edges if sum(abs(edge - e) < 6 for e in ends) >= 0.15 * len(ends)]
    if text_right > 0.75 * page.width:
        # Facing pages have mirrored margins, so a page's own longest line is preferred.
        edges.append(max((e for e in ends if -40 < e - text_right < 6), default=text_right))
    return edges


def _is_wrapped(line: Line, following: Line, edges: list[float], line_pitch: float) -> bool:
    """Return whether following continues the paragraph of line.

    line_pitch: the usual distance between a paragraph's baselines, in ems.
    """
    em = line.size
    if line.is_tabular or following.is_tabular or abs(em - following.size) > 0.05 * em:
        return False
    is_below = following.top > line.top and following.left < line.right
    if is_below and following.top - line.top > 1.25 * line_pitch * em:
        return False
    if _SENTENCE_END.search(line.text):
        is_indented = is_below and following.left - line.left > 0.9 * em
        starts_item = _ITEM_START.match(following.text) or _FIELD_START.match(following.text)
        if is_indented or starts_item or following.is_bold != line.is_bold:
            return False
    prefix = _UNBREAKABLE_PREFIX.match(following.text)
    width = (
        sum(0.65 if char.isascii() and not char.isupper() else 1 for char in prefix[0])
        if prefix
        else 1
    )
    return any(-em < edge - line.right < (width + 0.5) * em for edge in edges)


def _iter_paragraphs(pages: list[Page]) -> Iterator[list[Line]]:
    pitches = sorted(
        (below.top - above.top) / above.size
        for page in pages
        for above, below in pairwise(page.lines)
        if above.size == below.size > 0 and below.top - above.top > 0.9 * above.size
    )
    line_pitch = pitches[len(pitches) // 4] if pitches else 1.5
    text_rights = {width: _get_text_right(pages, width) for width in {p.width for p in pages}}
    paragraph: list[Line] = []
    previous_edges: list[float] = []
    for index, page in enumerate(pages):
        edges = _find_right_edges(page, text_rights[page.width])
        if index and len(page.lines) < len(pages[index - 1].lines) / 2:
            edges += previous_edges  # a short page has too few lines to show its columns
        for line in page.lines:
            if paragraph and not _is_wrapped(paragraph[-1], line, previous_edges, line_pitch):
                yield paragraph
                paragraph = []
            paragraph.append(line)
            previous_edges = edges
    if paragraph:
        yield paragraph


def _is_heading(line: Line, text: str, body_size: float) -> bool:
    """Numbered lines of the body's size stay plain, since their numbering gives their level."""
    if line.is_tabular or len(text) > MAX_HEADING_LENGTH or re.search("[。；;]|[：:].", text):
        return False
    is_emphasized = line.is_bold and line.size >= body_size and not _ITEM_START.match(text)
    return is_emphasized or line.size > 1.08 * body_size


def render_pages(pages: list[Page]) -> str:
    """Return the pages as Markdown. Larger headings get the outer levels."""
    body_size = _get_body_size(pages)
    blocks: list[tuple[str, float | None]] = []
    for lines in _iter_paragraphs(_remove_running_headers(pages, body_size)):
        first = lines[0]
        text = first.text if first.is_tabular else join_wrapped_lines(line.text for line in lines)
        blocks.append((text, first.size if _is_heading(first, text, body_size) else None))
    sizes = sorted({size for _, size in blocks if size}, reverse=True)
    return join_blocks(
        format_heading(text, sizes.index(size) + 1) if size else text for text, size in blocks
    )
