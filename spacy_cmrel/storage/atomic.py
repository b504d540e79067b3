"""Atomic writes of files and directories, and validation of output paths."""

import io
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ..errors import InputError
from .locks import get_sibling_path, lock_output
from .paths import STANDARD_STREAM, is_stream

PRIVATE_FILE_MODE = 0o600
PRIVATE_DIRECTORY_MODE = 0o700


def validate_output_path(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Raise InputError if writing output would replace an input, or a file in an input directory.

    inputs: files and directories. `-` is the file that standard input is redirected from, if any,
        and None is ignored.
    """
    if not output or is_stream(output) or not output.exists():
        return
    for path in filter(None, inputs):
        if _contains_path(path, output):
            raise InputError(f"output {output} is among the inputs ({path}). Use another path.")


def _contains_path(container: Path, path: Path) -> bool:
    """Compare inodes, since links and case-insensitive file systems give a file several names."""
    with suppress(OSError):  # a missing input is reported by its reader
        status = os.fstat(0) if container == STANDARD_STREAM else container.stat()
        return any(os.path.samestat(status, p.stat()) for p in (path, *path.resolve().parents))
    return False


def remove_path(path: Path) -> None:
    """Delete a file, a symbolic link or a directory tree, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def recover_interrupted_replace(path: Path) -> None:
    """Restore a directory if `atomic_path` was killed between renames; delete temporary files."""
    backup_path = get_sibling_path(path, "old")
    if backup_path.exists() and not path.exists():
        backup_path.rename(path)
    remove_path(backup_path)
    remove_path(get_sibling_path(path, "partial"))


def _set_permissions(path: Path, replaced_path: Path, *, private: bool) -> None:
    """Give each entry of a tree the mode and group of the entry that it replaces, if any."""
    if path.is_symlink():
        return
    if is_directory := path.is_dir():
        for child in path.iterdir():
            _set_permissions(child, replaced_path / child.name, private=private)
    if replaced_path.exists() and replaced_path.is_dir() == is_directory:
        status = replaced_path.stat()
        mode = stat.S_IMODE(status.st_mode)
        if status.st_gid != path.stat().st_gid:
            try:
                os.chown(path, -1, status.st_gid)
            except OSError:  # another group must not inherit the access
                mode &= ~stat.S_IRWXG
    elif private:
        mode = PRIVATE_DIRECTORY_MODE if is_directory else PRIVATE_FILE_MODE
    else:
        return
    with suppress(PermissionError):  # FAT and some network file systems have no modes
        path.chmod(mode)


@contextmanager
def atomic_path(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, and rename it to path on success.

    The temporary path is in a directory that only the owner can read. A replaced output keeps its
    mode and group. Raise InputError if another process is writing path.

    private: give a new output the mode 0600, or 0700 for a directory, instead of the umask's.
        Set it for anything that holds users' text.
    """
    path = path.resolve()
    with lock_output(path, suffix="partial.lock"):
        recover_interrupted_replace(path)
        try:
            staging_directory = get_sibling_path(path, "partial")
            staging_directory.mkdir(PRIVATE_DIRECTORY_MODE)
            temporary_path = staging_directory / path.name
            yield temporary_path
            _set_permissions(temporary_path, path, private=private)
            if temporary_path.is_dir() and path.is_dir():
                path.rename(get_sibling_path(path, "old"))
            os.replace(temporary_path, path)
        finally:
            recover_interrupted_replace(path)


def _open_text(path: Path) -> TextIO:
    """An unpaired surrogate is escaped, as on standard output, and does not fail a finished job."""
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def open_atomic(path: Path, *, private: bool = True) -> Iterator[TextIO]:
    """Yield a UTF-8 text stream, with no newline translation, that replaces path on success.

    Standard output (`-`), a pipe or a device is written directly.

    private: as in `atomic_path`.
    """
    if path == STANDARD_STREAM:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(newline="")  # Windows would write CSV's \r\n as \r\r\n
        yield sys.stdout
    elif path.is_dir():
        raise InputError(f"output must be a file; got the directory {path}.")
    elif is_stream(path):
        with _open_text(path) as stream:
            yield stream
    else:
        with (
            atomic_path(path, private=private) as temporary_path,
            _open_text(temporary_path) as stream,
        ):
            yield stream
            stream.flush()
            os.fsync(stream.fileno())  # or a power failure could leave the renamed file empty
