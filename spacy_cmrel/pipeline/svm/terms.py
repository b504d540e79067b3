"""Term lists as patterns for spaCy's entity ruler."""

from pathlib import Path

from spacy import registry

from ...errors import InputError
from ...storage.decoding import read_lines
from ...storage.discovery import find_files

IGNORE_LABEL = "IGNORE"  # a longer expression that suppresses the terms inside it


@registry.readers("cmrel.terms.v1")
def read_terms(path: Path) -> list[dict[str, str]]:
    """Return a pattern for each line of the .txt files under path, but for # comments.

    A file's name up to its first dot is the label of its terms.
    """
    patterns = [
        {"label": file.name.split(".")[0], "pattern": term}
        for file in find_files(Path(path), [".txt"])
        for line in read_lines(file)
        if (term := line.strip()) and not term.startswith("#")
    ]
    if not patterns:
        raise InputError(f"path must have a .txt file with at least one term; got {path}.")
    return patterns
