"""Measure how many of a Markdown document's triplets survive conversion to .docx and to PDF.

    python benchmarks/document_formats.py MODEL [DOCUMENT.md]

python-docx writes the Word file, and Chromium, which must be on PATH, prints the PDFs.
"""

import html
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import docx
from playwright.sync_api import sync_playwright

from spacy_cmrel.formats.inputs import Inputs
from spacy_cmrel.inference.loading import load_pipeline
from spacy_cmrel.inference.prediction import predict

GUIDELINE = Path(__file__).with_name("guideline.md")
TABLE_CSS = "table {border-collapse: collapse} td {border: 1px solid; padding: 4px}"
CSS_BY_NAME = {
    "one_column.pdf": "",
    "two_columns.pdf": "div {columns: 2; font: 10.5pt/1.5 serif; text-align: justify} "
    "p {margin: 0; text-indent: 2em}",
}


def iter_blocks(markdown: str) -> Iterator[tuple[int, str | list[list[str]]]]:
    """Yield each block's heading level, or 0, with its text or its table rows."""
    for block in markdown.strip().split("\n\n"):
        if block.startswith("|"):
            lines = (line for line in block.splitlines() if not line.startswith("| ---"))
            yield 0, [line[2:-2].split(" | ") for line in lines]
        else:
            yield len(block) - len(block.lstrip("#")), block.lstrip("# ")


def write_word(markdown: str, path: Path) -> None:
    """Write markdown as a Word document with heading styles and tables."""
    document = docx.Document()
    for level, content in iter_blocks(markdown):
        if isinstance(content, str):
            document.add_paragraph(content, f"Heading {level}" if level else None)
            continue
        table = document.add_table(0, len(content[0]))
        for row in content:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = text
    document.save(str(path))


def render_html(markdown: str, css: str) -> str:
    """Return markdown as an HTML page."""
    body = ""
    for level, content in iter_blocks(markdown):
        if isinstance(content, str):
            tag = f"h{level}" if level else "p"
            body += f"<{tag}>{html.escape(content)}</{tag}>"
        else:
            rows = ("<tr><td>" + "<td>".join(map(html.escape, row)) for row in content)
            body += f"<table>{''.join(rows)}</table>"
    head = f"<!doctype html><html lang=zh><title>指南</title><style>{TABLE_CSS} {css}</style>"
    return f"{head}<div>{body}</div>"


def write_pdfs(markdown: str, directory: Path) -> None:
    """Print markdown to an A4 PDF, with page headers and footers, for each of CSS_BY_NAME."""
    margin = dict.fromkeys(["top", "bottom", "left", "right"], "25mm")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, css in CSS_BY_NAME.items():
            page.set_content(render_html(markdown, css))
            page.pdf(path=directory / name, format="A4", display_header_footer=True, margin=margin)


def main(model: str, source: str | Path = GUIDELINE) -> None:
    """Print a row for each format. Triplets are compared by strings, assertion and section."""
    markdown = Path(source).read_text("utf-8")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_word(markdown, directory / "document.docx")
        write_pdfs(markdown, directory)
        paths = [Path(source), *sorted(directory.iterdir())]
        records = list(predict(load_pipeline(model), Inputs(paths).read()))
    counts = [
        Counter((*t.text_key, t.assertion, t.object.section) for t in record.triplets)
        for record in records
    ]
    expected = counts[0]
    print("| File | Triplets | Recall of Markdown's | Not in Markdown's |\n|---|--:|--:|--:|")
    for path, actual in zip(paths, counts, strict=True):
        recall, extra_count = (
            (actual & expected).total() / expected.total(),
            (actual - expected).total(),
        )
        print(f"| {path.name} | {actual.total()} | {recall:.1%} | {extra_count} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
