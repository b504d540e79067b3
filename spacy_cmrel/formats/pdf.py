"""Reading the text of a PDF as Markdown: glyphs to lines and tables, through pdfplumber."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median
from typing import Any, cast

from ..annotations.record import MAX_CHARACTERS, Record
from ..errors import InputError, require_extra
from ..text.normalization import normalize_text
from . import plain_text
from .markdown import format_superscript, format_table
from .pdf_layout import Line, Page, join_wrapped_lines, render_pages
from .source import Source

Glyph = dict[str, Any]  # an item of pdfplumber's `Page.chars`
MAX_UNMAPPED_RATIO = 0.05
MAX_SCANNED_PAGE_LENGTH = 100  # a scan can have a stamp or a page number as text
_UNMAPPED_GLYPH = re.compile(r"\(cid:[0-9]+\)|\0")
_RADICAL_OR_LIGATURE = re.compile("[\u2e80-\u2fdf\uf900-\ufb06]")
_BOLD_FONT = re.compile("bold|heavy|black", re.IGNORECASE)


def _replace_presentation_form(match: re.Match[str]) -> str:
    """Fonts share a glyph between an ideograph and its radical, and PDFs often name the radical."""
    character = unicodedata.normalize("NFKC", match[0])
    return character if character != match[0] else normalize_text(character).text


def _is_watermark(glyph: Glyph) -> bool:
    """Return whether the glyph's baseline is diagonal."""
    smaller, larger = sorted(map(abs, glyph["matrix"][:2]))
    return smaller > 0.1 * larger


def _iter_glyphs(page: Any) -> Iterator[Glyph]:
    """Yield the glyphs in content order, without watermarks and overprinted copies."""
    printed: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
    for glyph in page.chars:
        text, x, y = glyph["text"], glyph["x0"], round(glyph["top"])
        neighbors = (other for row in (y - 1, y, y + 1) for other in printed[text, row])
        if _is_watermark(glyph) or any(abs(x - n) < 0.3 * glyph["width"] for n in neighbors):
            continue
        printed[text, y].append(x)
        text = _UNMAPPED_GLYPH.sub("\ufffd", text)
        yield {**glyph, "text": _RADICAL_OR_LIGATURE.sub(_replace_presentation_form, text)}


def _is_same_line(left: Glyph, right: Glyph) -> bool:
    overlap = min(left["bottom"], right["bottom"]) - max(left["top"], right["top"])
    return overlap > 0.3 * min(left["height"], right["height"])


def _group_lines(glyphs: Iterable[Glyph]) -> list[list[Glyph]]:
    """Return the runs of consecutive glyphs that share a baseline."""
    groups: list[list[Glyph]] = []
    for glyph in glyphs:
        if groups and _is_same_line(groups[-1][-1], glyph):
            groups[-1].append(glyph)
        else:
            groups.append([glyph])
    return groups


def _has_columns(groups: list[list[Glyph]], page_width: float) -> bool:
    """Return whether several long lines lie in the right half of the page."""
    line_count = sum(
        group[0]["x0"] > 0.48 * page_width and group[-1]["x1"] - group[0]["x0"] > 0.3 * page_width
        for group in groups
    )
    return line_count >= 3


def _build_line(glyphs: list[Glyph]) -> Line | None:
    """Return the glyphs of one baseline as a Line, or None if they are whitespace."""
    glyphs = sorted(glyphs, key=lambda glyph: glyph["x0"] + glyph["x1"])
    visible = [glyph for glyph in glyphs if glyph["text"].strip()]
    if not visible:
        return None
    size, text = median(glyph["size"] for glyph in visible), glyphs[0]["text"]
    gaps = [(right["x0"] - left["x1"]) / size for left, right in pairwise(glyphs)]
    # Justification widens the gaps next to ideographs, and those are not spaces.
    wide_gaps = [gap for gap in gaps if gap > 0.05]
    letter_spacing = median(wide_gaps) if len(wide_gaps) > 0.2 * len(gaps) + 2 else 0
    letter_spacing = letter_spacing if letter_spacing < 2 else 0
    for (previous, glyph), gap in zip(pairwise(glyphs), gaps, strict=True):
        content = glyph["text"]
        if gap > (0.15 if (previous["text"] + content).isascii() else 0.8 + letter_spacing):
            text += " "
        is_raised = glyph["bottom"] < previous["bottom"] - 0.15 * size
        text += format_superscript(text, content) if is_raised else content
    return Line(
        " ".join(text.split()),
        left=visible[0]["x0"],
        right=visible[-1]["x1"],
        top=median(glyph["top"] for glyph in visible),
        size=round(size, 1),
        is_bold=all(_BOLD_FONT.search(str(glyph["fontname"])) for glyph in visible),
        is_tabular=max(gaps, default=0) > 2 + letter_spacing,
    )


def _select_glyphs(glyphs: list[Glyph], box: tuple[float, ...]) -> list[Glyph]:
    left, top, right, bottom = box
    return [
        glyph
        for glyph in glyphs
        if left <= (glyph["x0"] + glyph["x1"]) / 2 < right
        and top <= (glyph["top"] + glyph["bottom"]) / 2 < bottom
    ]


def _format_cells(table: Any, glyphs: list[Glyph]) -> str:
    """Return a ruled table as Markdown. A vertically merged cell repeats in each of its rows."""
    rows, texts = [], {}
    for box in sorted(table.cells):
        lines = filter(None, map(_build_line, _group_lines(_select_glyphs(glyphs, box))))
        texts[box] = join_wrapped_lines(line.text for line in lines)
    for row in table.rows:
        rows.append([text for box, text in texts.items() if box[1] <= row.bbox[1] < box[3]])
    return format_table(rows)


def _parse_page(page: Any) -> Page:
    """Return the lines in reading order: content order if there are columns, else top to bottom."""
    glyphs = list(_iter_glyphs(page))
    tables: dict[int, Line] = {}  # by the id of the first glyph, which stands for the table
    for table in page.find_tables():
        if len(table.columns) > 1 and (inside := _select_glyphs(glyphs, table.bbox)):
            in_cells = {id(g) for box in table.cells for g in _select_glyphs(inside, box)}
            if not (first := next((g for g in inside if id(g) in in_cells), None)):
                continue
            left, top, right, _ = table.bbox
            text = _format_cells(table, inside)
            tables[id(first)] = Line(text, left, right, top, size=0, is_tabular=True)
            glyphs = [g for g in glyphs if id(g) not in in_cells or g is first]
    groups = _group_lines(glyphs)
    if not _has_columns(groups, page.width):
        groups = _group_lines(sorted(glyphs, key=lambda glyph: glyph["bottom"]))
    lines: list[Line | None] = []
    for group in groups:
        lines.append(_build_line([glyph for glyph in group if id(glyph) not in tables]))
        lines += [tables[id(glyph)] for glyph in group if id(glyph) in tables]
    return Page(page.width, page.height, list(filter(None, lines)))


def _is_scanned(page: Any) -> bool:
    """Return whether the page's content is an image, or text converted to outlines."""
    image_area = sum(image["width"] * image["height"] for image in page.images)
    if image_area > 0.5 * page.width * page.height:
        return len(page.chars) <= MAX_SCANNED_PAGE_LENGTH
    return not page.chars and bool(page.images or len(page.curves) > MAX_SCANNED_PAGE_LENGTH)


def _read_pages(source: Source) -> tuple[list[Page], list[int]]:
    """Return the pages that have text, and the numbers of the scanned ones."""
    with require_extra("documents"):
        import pdfplumber
        from pdfminer.pdfdocument import PDFEncryptionError
        from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns for every font of Chromium's
    path, pages, scanned_numbers, length = source.path, [], [], 0
    try:
        with source.open() as file, pdfplumber.open(cast(Any, file)) as document:
            for page in document.pages:
                if (length := length + len(page.chars)) > MAX_CHARACTERS:
                    raise InputError(f"{path}: more than {MAX_CHARACTERS:,} characters. Split it.")
                if _is_scanned(page):
                    scanned_numbers.append(page.page_number)
                else:
                    pages.append(_parse_page(page))
                page.close()
    except (PdfminerException, MalformedPDFException) as error:
        if error.args and isinstance(error.args[0], PDFEncryptionError):
            raise InputError(f"{path}: the PDF is encrypted. Remove its password.") from None
        raise InputError(f"{path}: not a PDF, or a corrupt one.") from None
    return pages, scanned_numbers


def extract_text(source: Source) -> str:
    """Return the PDF's text as Markdown, with wrapped lines joined and running headers removed.

    Raise InputError if the file is encrypted or corrupt, or has no readable text. If only some
    pages are scanned, an error that lists them goes to the `on_error` of source's options.
    """
    path, on_error = source.path, source.options.on_error
    pages, scanned_numbers = _read_pages(source)
    if not (text := render_pages(pages)):
        raise InputError(f"{path}: the PDF has no text. If it is scanned, run OCR on it first.")
    if text.count("\ufffd") > MAX_UNMAPPED_RATIO * len(text):
        raise InputError(f"{path}: the PDF's fonts have no Unicode mapping. Run OCR on it first.")
    if scanned_numbers:
        numbers = ", ".join(map(str, scanned_numbers))
        on_error(InputError(f"{path}, page {numbers}: scanned, with no text. Run OCR on it first."))
    return text


def read(source: Source) -> Iterator[Record]:
    """Yield the document as one record or, with `split_lines`, one record for each paragraph."""
    return plain_text.read_converted(source, extract_text)
