"""CSV files for `neo4j-admin database import`, which work with its default settings."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..annotations.record import Record
from ..formats.reading import get_suffixes
from .store import GraphStore

FILES = ("nodes.csv", "relationships.csv", "sources.csv")
MAX_ARRAY_LENGTH = 1000  # since the importer takes a field of 4 MiB at most
_NODE_HEADER = ("id:ID", "name", ":LABEL", "aliases:string[]", "code")
_EDGE_HEADER = (
    *(":START_ID", ":END_ID", ":TYPE", "edge:long", "predicate", "assertion"),
    *("count:long", "score:double", "sources:string[]"),
)


def write_graph(
    records: Iterable[Record],
    directory: Path,
    aliases: Mapping[str, str] | None = None,
    *,
    evidence: bool = False,
) -> None:
    """Merge the triplets of records, and write FILES to the new directory.

    aliases: from a synonym to the name of its node.
    evidence: whether the graph may hold documents' text: each edge's best sentence, and the file
        names among its sources.
    """
    with GraphStore(aliases, evidence=evidence) as graph:
        graph.add(records if evidence else _replace_file_names(records))
        directory.mkdir()
        nodes = (
            (n.id, n.name, _escape(n.label), _format_array(n.aliases), n.code or None)
            for n in graph.nodes()
        )
        _write_csv(directory / FILES[0], _NODE_HEADER, nodes)
        header = (*_EDGE_HEADER, "evidence") if evidence else _EDGE_HEADER
        _write_csv(directory / FILES[1], header, _iter_edge_rows(graph))
        sources = ((edge.id, source) for edge in graph.edges() for source in graph.sources(edge))
        _write_csv(directory / FILES[2], ("edge", "source"), sources)


def _replace_file_names(records: Iterable[Record]) -> Iterator[Record]:
    """Give the Nth record the id document-N if its own comes from a file name.

    Files are often named after patients. Readers use a path as an id, with or without its suffix
    and a line number, and an earlier output keeps such ids.
    """
    suffixes = "|".join(map(re.escape, (*get_suffixes(texts_only=True), ".zip")))
    file_name = re.compile(rf"(?:{suffixes})(?:$|[:/])", re.IGNORECASE)
    for number, record in enumerate(records, 1):
        stem = "/" + (record.id.rpartition(":")[0] or record.id).replace("\\", "/")
        path = "/" + record.source_location.partition(", line ")[0].replace("\\", "/")
        is_own_file = record.id and (path == stem or path.rsplit(".", 1)[0].endswith(stem))
        is_file_name = is_own_file or file_name.search(record.id)
        yield replace(record, id=f"document-{number}") if is_file_name else record


def _iter_edge_rows(graph: GraphStore) -> Iterator[Sequence[object]]:
    for edge in graph.edges():
        row = edge.subject, edge.object, _escape(edge.type), edge.id, _escape(edge.predicate)
        values = edge.mentions, edge.score, _format_array(graph.sources(edge))
        yield *row, _escape(edge.assertion), *values, *[edge.evidence] * graph.evidence


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write None as an unquoted empty field, for which the importer sets no property."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(header) + "\n")
        csv.writer(file, quoting=csv.QUOTE_STRINGS, lineterminator="\n").writerows(rows)


def _format_array(items: Iterable[str]) -> str | None:
    return ";".join(map(_escape, islice(items, MAX_ARRAY_LENGTH))) or None


def _escape(text: str) -> str:
    """Percent-encode what would split an array or a line. Neo4j has no escape for the first."""
    return re.sub("[%;\r\n]", lambda match: f"%{ord(match[0]):02X}", text)
