"""The configuration files of a brat collection."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..storage.decoding import read_text
from ..storage.paths import InputPath, get_parent

CONFIGURATION_SUFFIX = ".conf"
EMPTY_DOCUMENTS_FILE = "empty_documents.conf"  # ours, which brat ignores
CODE_PREFIX = "cmrel_"
_VALID_TYPE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
# After the display name, further `|` separate its abbreviations.
_DISPLAY_NAME = re.compile(rf"^[ \t]*({CODE_PREFIX}\d+)[ \t]*\|[ \t]*([^|\r\n]*[^|\s])", re.M)


def _iter_directories(path: InputPath) -> Iterator[InputPath]:
    directory = get_parent(path.absolute() if isinstance(path, Path) else path)
    yield directory
    while directory != get_parent(directory):
        directory = get_parent(directory)
        yield directory


def read_display_names(path: InputPath) -> dict[str, str]:
    """Return the names of our type codes, from the visual.conf nearest above the file at path."""
    for directory in _iter_directories(path):
        if (file := directory / "visual.conf").is_file():
            return dict(_DISPLAY_NAME.findall(read_text(file)))
    return {}


def is_listed_as_empty(path: InputPath) -> bool:
    """Return whether the .ann file at path is declared to be empty on purpose."""
    file = get_parent(path) / EMPTY_DOCUMENTS_FILE
    return file.is_file() and path.stem in map(str.strip, read_text(file).splitlines())


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write lines to path in UTF-8, each followed by a line feed."""
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="")


class Configuration:
    """The types of a collection being written. brat's names are ASCII, so others get a code."""

    def __init__(self) -> None:
        self.codes: dict[str, str] = {}
        self.entity_types: dict[str, None] = {}
        self.relation_types: dict[str, None] = {}

    def _add_type(self, name: str, types: dict[str, None]) -> str:
        if not _VALID_TYPE_NAME.fullmatch(name) or name.startswith(CODE_PREFIX):
            name = self.codes.setdefault(name, f"{CODE_PREFIX}{len(self.codes) + 1}")
        types[name] = None
        return name

    def add_label(self, label: str) -> str:
        """Declare an entity type, and return its name in brat."""
        return self._add_type(label, self.entity_types)

    def add_predicate(self, predicate: str) -> str:
        """Declare a relation type, and return its name in brat."""
        return self._add_type(predicate, self.relation_types)

    def write(self, directory: Path) -> None:
        """Write annotation.conf, and visual.conf, which has the name of each code."""
        arguments = "Arg1:<ENTITY>, Arg2:<ENTITY>"
        annotation_lines = [
            "[entities]",
            *sorted(self.entity_types),
            "[relations]",
            *(f"{name}\t{arguments}" for name in self.relation_types),
            f"<OVERLAP>\t{arguments}, <OVL-TYPE>:<ANY>",
            "[events]",
            "[attributes]",
            "Assertion\tArg:<ENTITY>, Value:negated|uncertain|hypothetical|family|allergy",
            "Historical\tArg:<ENTITY>",
        ]
        write_lines(directory / "annotation.conf", annotation_lines)
        names = (f"{code} | {' '.join(name.split())}" for name, code in self.codes.items())
        write_lines(directory / "visual.conf", ["[labels]", *names, "[drawing]"])
