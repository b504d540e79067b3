"""The table of formats. To add a format, write its module and add one row to FORMATS."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from ..annotations.record import Record
from ..errors import Diagnostics, InputError
from . import (
    brat,
    chip_cdee,
    cmeee,
    diakg,
    docbin,
    doccano,
    entity_table,
    inline,
    jsonl,
    label_studio,
    pdf,
    plain_text,
    prodigy,
    spo,
    table,
    triple_list,
    triplet_table,
    word,
    yidu,
)
from .source import JsonValue, Source

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")


@dataclass(frozen=True)
class Format[Input: (Source, JsonValue)]:
    """A file format, whose `detect` and `read` take a Source.

    name: the value of `format` that selects it.
    suffixes: in lower case. They select the files of a directory, and an output's default format.
    detect: returns whether the content is in this format. If None, the suffix alone decides.
    read: returns the records. None for a write-only format.
    write: takes the records, the destination and a Diagnostics. None for a read-only format.
    destination: what `write` takes: an open text stream, or the path of a new file or directory.
    annotated: False for a format that holds only text, which is therefore not a corpus.
    stores_assertions: False if `write` omits assertions.
    """

    name: str
    suffixes: tuple[str, ...] = ()
    detect: Callable[[Input], bool] | None = None
    read: Callable[[Input], Iterable[Record]] | None = None
    write: Callable[[Iterable[Record], Any, Diagnostics], None] | None = None
    _: KW_ONLY
    destination: Literal["stream", "file", "directory"] = "stream"
    annotated: bool = True
    stores_assertions: bool = True


class JsonFormat(Format[JsonValue]):
    """A format of JSON lines or a JSON array, whose `detect` and `read` take one JsonValue."""


# Detection tries the formats with the file's suffix and then the others, each in this order.
FORMATS: list[Format[Any]] = [
    JsonFormat("jsonl", JSON_SUFFIXES, jsonl.detect, jsonl.read, jsonl.write),
    JsonFormat("cmeie", JSON_SUFFIXES, spo.detect, spo.read),
    JsonFormat("cblue", JSON_SUFFIXES, None, spo.read, spo.write, stores_assertions=False),
    JsonFormat("duie", JSON_SUFFIXES, None, spo.read),
    JsonFormat("triple-list", JSON_SUFFIXES, triple_list.detect, triple_list.read),
    JsonFormat("chip-cdee", JSON_SUFFIXES, chip_cdee.detect, chip_cdee.read),
    JsonFormat("cmeee", JSON_SUFFIXES, cmeee.detect, cmeee.read),
    JsonFormat("yidu-s4k", JSON_SUFFIXES, yidu.detect, yidu.read),
    JsonFormat("diakg", JSON_SUFFIXES, diakg.detect, diakg.read),
    JsonFormat(
        "doccano",
        JSON_SUFFIXES,
        doccano.detect,
        doccano.read,
        doccano.write,
        stores_assertions=False,
    ),
    JsonFormat(
        "label-studio",
        JSON_SUFFIXES,
        label_studio.detect,
        label_studio.read,
        label_studio.write,
        stores_assertions=False,
    ),
    JsonFormat("prodigy", JSON_SUFFIXES, prodigy.detect, prodigy.read),
    Format("spacy", (".spacy",), docbin.detect, docbin.read, docbin.write, destination="file"),
    Format("brat", (".ann",), None, brat.read, brat.write, destination="directory"),
    Format("inline", (".txt",), inline.detect, inline.read),
    Format("table", (".csv", ".tsv", ".xlsx", ".txt"), table.detect, table.read),
    Format("csv", (".csv",), write=triplet_table.write),
    Format("entities", write=entity_table.write),
    Format("docx", (".docx",), None, word.read, annotated=False),
    Format("pdf", (".pdf",), None, pdf.read, annotated=False),
    Format("text", (".txt", ".md"), plain_text.detect, plain_text.read, annotated=False),
]


def get_readers(*, texts_only: bool = False) -> dict[str, Format[Any]]:
    """Return the corpus formats by name. With texts_only, those that hold only text too."""
    return {f.name: f for f in FORMATS if f.read and (f.annotated or texts_only)}


def get_writers() -> dict[str, Format[Any]]:
    """Return the formats that can be written, by name."""
    return {format.name: format for format in FORMATS if format.write}


def get_reader(name: str) -> Format[Any]:
    """Return the corpus format called name, or raise an InputError that lists the formats."""
    readers = get_readers()
    if name not in readers:
        raise InputError(f"format must be one of {', '.join(readers)}; got '{name}'.")
    return readers[name]
