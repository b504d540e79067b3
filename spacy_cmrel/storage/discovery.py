"""Finding the input files in a directory."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from ..errors import InputError, raise_error
from .paths import STANDARD_STREAM

_BROKEN_LINK = "a broken link, or a file that cannot be accessed"


class UnreadablePathError(InputError):
    """A directory that cannot be listed, or a broken link."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}.")
        self.path = path


def is_hidden(name: str) -> bool:
    """Return whether name is that of a hidden file, or of an Office lock file."""
    return name.startswith((".", "~$"))


def _walk_directory(directory: Path) -> Iterator[Path | UnreadablePathError]:
    errors: list[OSError] = []
    visited: set[Path] = set()
    for parent, subdirectories, names in directory.walk(
        on_error=errors.append, follow_symlinks=True
    ):
        if (resolved := parent.resolve()) in visited:  # a second link to it, or a cycle
            subdirectories.clear()
            continue
        visited.add(resolved)
        subdirectories[:] = sorted(name for name in subdirectories if not is_hidden(name))
        for file in (parent / name for name in names if not is_hidden(name)):
            if file.is_file():
                yield file
            elif not file.exists():
                yield UnreadablePathError(file, _BROKEN_LINK)
    for error in errors:
        cause = f"the directory cannot be read ({error.strerror})"
        yield UnreadablePathError(Path(error.filename), cause)


def find_files(
    path: Path,
    suffixes: Collection[str] | None,
    on_error: Callable[[UnreadablePathError], None] = raise_error,
) -> list[Path]:
    """Return path if it is a file, or else the sorted files at any depth, except hidden ones.

    suffixes: those of the files to return from a directory, in lower case. None returns all.
    on_error: receives the error of each unreadable directory and broken link.
    """
    if path.is_symlink() and not path.exists():
        on_error(UnreadablePathError(path, _BROKEN_LINK))
        return []
    if not path.is_dir():
        if path != STANDARD_STREAM and not path.exists():
            raise InputError(f"{path}: no such file or directory.")
        return [path]
    files, has_errors = [], False
    for entry in _walk_directory(path):
        if isinstance(entry, UnreadablePathError):
            has_errors = True
            on_error(entry)
        elif not suffixes or entry.suffix.lower() in suffixes:
            files.append(entry)
    if not files and not has_errors:
        raise InputError(f"{path}: the directory has no {', '.join(suffixes or ['visible'])} file.")
    return sorted(files)
