"""Reading the text of a Word document (.docx) as Markdown.

python-docx's `Paragraph.text` omits tracked insertions, content controls, text boxes and symbols,
so the library opens the package and this module traverses its XML.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from ..annotations.record import Record
from ..errors import InputError, require_extra
from . import plain_text
from .markdown import format_heading, format_superscript, format_table, join_blocks
from .source import Source

MAX_XML_BYTES = 200_000_000
MAX_PACKAGE_BYTES = 1_000_000_000
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_EXCLUDED_TAGS = {_FALLBACK, *(_W + name for name in ("del", "moveFrom", "rt", "pPr"))}
_CHARACTER_BY_TAG = {f"{_W}tab": "\t", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
# Insert > Symbol stores a code of the Symbol font.
_SYMBOL_FONT = dict(zip(b"abgdklm\xa3\xb3\xb1\xb4\xb0\xad\xaf\xae", "αβγδκλμ≤≥±×°↑↓→", strict=True))
_TITLE_LEVEL = 0
_BODY_OUTLINE_LEVEL = 9


def _get_property(element: Any, *names: str, default: str | None = None) -> str | None:
    """Return w:val of the descendant at this path: None if absent, default if it has no value."""
    descendant = element.find("/".join(_W + name for name in names))
    return None if descendant is None else descendant.get(f"{_W}val", default)


def _iter_descendants(element: Any, *names: str) -> Iterator[Any]:
    """Yield the outermost descendants with these names, through wrappers such as w:sdt."""
    tags = [_W + name for name in names]
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _EXCLUDED_TAGS:
            yield from _iter_descendants(child, *names)


def _iter_inline_elements(element: Any) -> Iterator[Any]:
    """Yield a paragraph's visible descendants, without entering text boxes."""
    for child in element:
        is_hidden = _get_property(child, "rPr", "vanish", default="1") in ("1", "true", "on")
        if child.tag not in _EXCLUDED_TAGS and not is_hidden:
            yield child
            if child.tag != f"{_W}txbxContent":
                yield from _iter_inline_elements(child)


def _decode_symbol(element: Any) -> str:
    code = int(element.get(f"{_W}char", "FFFD"), 16)
    is_symbol_font = element.get(f"{_W}font") == "Symbol"
    return _SYMBOL_FONT.get(code & 0xFF, "\ufffd") if is_symbol_font else "\ufffd"


class _MarkdownRenderer:
    """Converts the body of a python-docx Document, with its tracked changes accepted."""

    def __init__(self, document: Any) -> None:
        from docx.oxml import parse_xml

        self.body = document.element.body
        self.styles = {s.get(f"{_W}styleId"): s for s in document.styles.element}
        self.notes = {
            (f"{note.tag}Reference", note.get(f"{_W}id")): note
            for relationship in document.part.rels.values()
            if relationship.reltype.endswith(("/footnotes", "/endnotes"))
            for note in parse_xml(relationship.target_part.blob)
        }
        self.has_title = any(
            self._get_heading_level(p) == _TITLE_LEVEL for p in self.body.iter(f"{_W}p")
        )

    def iter_blocks(self, container: Any) -> Iterator[str]:
        """Yield the paragraphs, headings and tables of the body, a cell, a text box or a note."""
        for element in _iter_descendants(container, "p", "tbl", "altChunk"):
            if element.tag == f"{_W}altChunk":
                raise InputError("it embeds HTML or RTF content. Open and save it in Word")
            if element.tag == f"{_W}tbl":
                yield from self._render_table(element)
            elif not self._get_style_name(element).startswith("toc "):
                yield from self._render_paragraph(element)

    def _get_style(self, paragraph: Any) -> Any:
        style_id = _get_property(paragraph, "pPr", "pStyle")
        return self.styles.get(style_id) if style_id else None

    def _get_style_name(self, paragraph: Any) -> str:
        style = self._get_style(paragraph)
        return "" if style is None else (_get_property(style, "name") or "").lower()

    def _get_heading_level(self, paragraph: Any) -> int | None:
        """Return 0 for the title, 1 to 9 for a heading, and None for body text."""
        outline_level = _get_property(paragraph, "pPr", "outlineLvl")
        style, visited = self._get_style(paragraph), set()
        while outline_level is None and style is not None and style not in visited:
            visited.add(style)
            name = (_get_property(style, "name") or "").lower()
            if match := re.fullmatch("title|heading ([1-9])", name):
                return int(match[1] or _TITLE_LEVEL)
            outline_level = _get_property(style, "pPr", "outlineLvl")
            style = self.styles.get(_get_property(style, "basedOn") or "")
        if outline_level is None or int(outline_level) >= _BODY_OUTLINE_LEVEL:
            return None
        return int(outline_level) + 1

    def _render_paragraph(self, paragraph: Any) -> Iterator[str]:
        """Yield the paragraph, and then its text boxes and notes."""
        text, attachments = "", []
        for element in _iter_inline_elements(paragraph):
            if element.tag in (f"{_W}t", f"{_MATH}t"):
                is_raised = _get_property(element.getparent(), "rPr", "vertAlign") == "superscript"
                content = element.text or ""
                text += format_superscript(text, content) if is_raised else content
            elif element.tag == f"{_W}sym":
                text += _decode_symbol(element)
            elif element.tag == f"{_W}txbxContent":
                attachments.append(element)
            elif (note_key := (element.tag, element.get(f"{_W}id"))) in self.notes:
                attachments.append(self.notes.pop(note_key))
            else:
                text += _CHARACTER_BY_TAG.get(element.tag, "")
        level = self._get_heading_level(paragraph) if text.strip() else None
        yield text if level is None else format_heading(text, level + self.has_title)
        for attachment in attachments:
            yield from self.iter_blocks(attachment)

    def _render_table(self, table: Any) -> Iterator[str]:
        """Yield a pipe table, in which a vertically merged cell repeats in each of its rows."""
        rows: list[list[str]] = []
        text_by_column: dict[int, str] = {}
        for row in _iter_descendants(table, "tr"):
            column = int(_get_property(row, "trPr", "gridBefore") or 0)
            rows.append([])
            for cell in _iter_descendants(row, "tc"):
                if _get_property(cell, "tcPr", "vMerge", default="continue") != "continue":
                    text_by_column[column] = join_blocks(self.iter_blocks(cell))
                rows[-1].append(text_by_column.get(column, ""))
                column += int(_get_property(cell, "tcPr", "gridSpan") or 1)
        yield format_table(rows)


def _validate_package(file: IO[bytes]) -> None:
    if file.read(len(_OLE_SIGNATURE)) == _OLE_SIGNATURE:
        raise InputError(
            "it is encrypted, or in the older .doc format. Save it as .docx, with no password"
        )
    with zipfile.ZipFile(file) as package:
        parts = package.infolist()
    xml_size = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
    if xml_size > MAX_XML_BYTES or sum(part.file_size for part in parts) > MAX_PACKAGE_BYTES:
        raise InputError(
            f"it expands to more than {MAX_XML_BYTES:,} bytes of XML, or {MAX_PACKAGE_BYTES:,} "
            "bytes in total. Split it"
        )


def extract_text(source: Source) -> str:
    """Return the document's body as Markdown. Page headers, footers and comments are omitted.

    Raise InputError if the file is encrypted or corrupt, or has only images.
    """
    with require_extra("documents"):
        import docx

    path = source.path
    try:
        with source.open() as file:
            _validate_package(file)
            renderer = _MarkdownRenderer(docx.Document(file))
        text = join_blocks(renderer.iter_blocks(renderer.body))
    except InputError as error:
        raise InputError(f"{path}: cannot read this Word document: {error}.") from None
    except zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, AttributeError:
        raise InputError(f"{path}: not a Word document, or a corrupt one.") from None
    if not text and renderer.body.xpath(".//w:drawing | .//w:pict"):
        raise InputError(f"{path}: the document has images and no text. Run OCR on it first.")
    return text


def read(source: Source) -> Iterator[Record]:
    """Yield the document as one record or, with `split_lines`, one record for each paragraph."""
    return plain_text.read_converted(source, extract_text)
