"""The viewer: one self-contained HTML page with the texts, their triplets and a graph."""

import json
from base64 import b64encode
from collections.abc import Iterable, Mapping
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from ..annotations.record import Record
from ..errors import InputError
from .viewer_data import build_viewer_data

MAX_DOCUMENTS = 50_000
MAX_CHARACTERS = 20_000_000
_ASSET_DIRECTORY = Path(__file__).with_name("viewer_assets")
_SCRIPT_NAMES = ("messages", "elements", "model", "text", "graph", "main")


def validate_size(document_count: int, character_count: int) -> None:
    """Raise an InputError if either count exceeds the limit of one page."""
    if document_count > MAX_DOCUMENTS or character_count > MAX_CHARACTERS:
        raise InputError(
            f"An HTML page holds at most {MAX_DOCUMENTS:,} documents and {MAX_CHARACTERS:,} "
            f"characters; got at least {document_count:,} and {character_count:,}. "
            "Write a subset, or use the neo4j format."
        )


def render(records: Iterable[Record], aliases: Mapping[str, str] | None = None) -> str:
    """Return the viewer's HTML for records. aliases maps a synonym to its name in the graph."""
    accepted_records, character_count = [], 0
    for record in records:
        accepted_records.append(record)
        character_count += len(record.text)
        validate_size(len(accepted_records), character_count)
    return render_template(build_viewer_data(accepted_records, aliases))


def render_template(data: Mapping[str, Any], *, form_html: str = "", form_script: str = "") -> str:
    """Return the viewer's HTML for data, a result of `build_viewer_data`.

    form_html, form_script: trusted markup above the viewer, and its JavaScript. Only a page with
    a form_script may send requests, and only to its own origin.
    """
    script = "\n".join(['"use strict";', *(_read_asset(f"{n}.js") for n in _SCRIPT_NAMES)])
    script += form_script
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'unsafe-inline'; "
        "img-src data:; form-action 'none'"
    )
    data_json = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return Template(_read_asset("page.html")).substitute(
        policy=f"{policy}; connect-src 'self'" if form_script else policy,
        style=_read_asset("style.css"),
        form=form_html,
        data=data_json.replace("<", "\\u003c"),  # so that no text can close the script element
        script=script,
    )


def _read_asset(name: str) -> str:
    return (_ASSET_DIRECTORY / name).read_text("utf-8")


class Page:
    """The viewer as a Jupyter display object. html is the whole page, and height is in pixels."""

    def __init__(self, html: str, height: int) -> None:
        self.html = html
        self.height = height

    def _repr_html_(self) -> str:
        style = f"width:100%;height:{self.height}px;border:0"
        page = escape(self.html)
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
