"""Reading the members of a zip archive without unpacking it."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from .discovery import is_hidden


def is_archive(path: Path) -> bool:
    """Return whether path is a .zip file. Documents such as workbooks have other suffixes."""
    return path.suffix.lower() == ".zip" and path.is_file()


def split_archive_path(path: Path) -> tuple[Path, str]:
    """Return the archive and the member that `data.zip/train.json` names; else path and ""."""
    archive = next(filter(is_archive, path.parents), None)
    return (archive, path.relative_to(archive).as_posix()) if archive else (path, "")


def _open_archive(path: Path) -> zipfile.ZipFile:
    # Neither macOS (UTF-8) nor Chinese Windows (GBK) records the encoding of the names.
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path, metadata_encoding="gb18030")


@contextmanager
def open_members(path: Path, prefix: str = "") -> Iterator[list[zipfile.Path]]:
    """Provide the files in the archive at path, sorted by name, except hidden ones.

    prefix: the one member, or the directory of members, to select.
    """
    try:
        archive = _open_archive(path)
        is_damaged = archive.testzip() is not None
    except zipfile.BadZipFile, zlib.error, UnicodeDecodeError, RuntimeError, EOFError:
        is_damaged = True
    if is_damaged:
        raise InputError(f"{path}: not a zip archive, or one that is damaged or has a password.")
    with archive:
        members = [
            zipfile.Path(archive, member.filename)
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if not member.is_dir() and not any(map(is_hidden, Path(member.filename).parts))
            if Path(member.filename).is_relative_to(prefix) or not prefix
        ]
        if not members:
            raise InputError(f"{path / prefix}: no such file in the archive.")
        yield members
