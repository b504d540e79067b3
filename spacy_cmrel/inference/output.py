"""Writing records atomically and privately, in any output format."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..annotations.record import Record
from ..annotations.schema import Schema
from ..annotations.triplet import PRESENT
from ..console.log import logger
from ..errors import Diagnostics, InputError
from ..formats import brat
from ..formats.registry import get_writers
from ..graph import neo4j, viewer
from ..storage.atomic import atomic_path, open_atomic
from ..storage.paths import STANDARD_STREAM

GRAPH_DESTINATIONS = {"html": "stream", "neo4j": "directory"}


def get_destinations() -> dict[str, str]:
    """Return what each output format is written to, by name: a stream, a file or a directory."""
    return {name: f.destination for name, f in get_writers().items()} | GRAPH_DESTINATIONS


@dataclass(frozen=True)
class Output:
    """A destination for records. The constructor validates it, so errors precede a long job.

    path: a file, a directory, or `-` for standard output.
    format: a key of `get_destinations()`.
    aliases: for a graph, the canonical name of each synonym.
    evidence: for neo4j, store each edge's highest-scoring sentence.
    schema: for brat, the labels and predicates to declare even if no record has them.
    """

    path: Path
    format: str
    aliases: Mapping[str, str] = field(default_factory=dict)
    evidence: bool = False
    schema: Schema | None = None

    def __post_init__(self) -> None:
        path, format, destinations = self.path, self.format, get_destinations()
        if format not in destinations:
            raise InputError(
                f"The output format must be one of {', '.join(destinations)}; got '{format}'."
            )
        if self.aliases and format not in GRAPH_DESTINATIONS:
            raise InputError(f"aliases requires the format neo4j or html; got '{format}'.")
        if self.evidence and format != "neo4j":
            raise InputError(f"evidence requires the format neo4j; got '{format}'.")
        if path == STANDARD_STREAM and destinations[format] != "stream":
            raise InputError(f"The format {format} needs a path; got standard output.")
        if destinations[format] == "directory":
            self._validate_directory()
        elif path.is_dir():
            raise InputError(f"output must be a file; got the directory {path}.")

    def _validate_directory(self) -> None:
        path = self.path
        if path.resolve() == Path.cwd():
            raise InputError(f"output {path} is the working directory. Use a new subdirectory.")
        replaceable = neo4j.FILES if self.format == "neo4j" else ()  # brat's may have corrections
        if path.exists() and (
            not path.is_dir() or any(file.name not in replaceable for file in path.iterdir())
        ):
            raise InputError(f"output {path} already exists. Use a new or empty directory.")

    def validate_size(self, document_count: int, character_count: int) -> None:
        """Raise InputError if the format cannot hold an input of this size."""
        if self.format == "html":
            viewer.validate_size(document_count, character_count)

    def write(self, records: Iterable[Record]) -> None:
        """Write records, and log what the format could not store."""
        diagnostics = Diagnostics()
        open_output = open_atomic if get_destinations()[self.format] == "stream" else atomic_path
        with open_output(self.path, private=True) as destination:
            self._write_to(records, destination, diagnostics)
        for line in diagnostics.format_lines():
            logger.warning(line)

    def _write_to(
        self, records: Iterable[Record], destination: Any, diagnostics: Diagnostics
    ) -> None:
        if self.format == "neo4j":
            neo4j.write_graph(records, destination, self.aliases, evidence=self.evidence)
        elif self.format == "html":
            destination.write(viewer.render(records, self.aliases))
        elif self.format == "brat":
            brat.write(records, destination, diagnostics, self.schema)
        else:
            format = get_writers()[self.format]
            assert format.write
            if not format.stores_assertions:
                records = _report_assertions(records, diagnostics)
            format.write(records, destination, diagnostics)


def _report_assertions(records: Iterable[Record], diagnostics: Diagnostics) -> Iterator[Record]:
    for record in records:
        if assertions := {triplet.assertion for triplet in record.triplets} - {PRESENT}:
            category = "Documents with assertions, which this format cannot hold"
            location = record.source_location or record.id
            diagnostics.add(category, location, ", ".join(sorted(assertions)))
        yield record


def infer_output_format(path: Path, default: str) -> str:
    """Return the format that path's suffix implies, or else default."""
    if path.suffix.lower() in (".xlsx", ".xls", ".tsv"):
        raise InputError(f"{path}: tables are written as CSV, which Excel opens. Use a .csv file.")
    by_suffix = {
        suffix: format.name
        for format in reversed(get_writers().values())
        if format.destination != "directory"
        for suffix in format.suffixes
    } | {".html": "html"}
    return "jsonl" if path == STANDARD_STREAM else by_suffix.get(path.suffix.lower(), default)


def write_corpus(records: Iterable[Record], path: Path, format: str) -> None:
    """Write records to path. format: a key of `get_destinations()`."""
    Output(path, format).write(records)
