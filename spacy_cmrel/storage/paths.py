"""Bundled resources, standard streams and file names."""

import os
import re
import zipfile
from pathlib import Path
from typing import cast

STANDARD_STREAM = Path("-")

type InputPath = Path | zipfile.Path

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def get_resource_path(name: str) -> Path:
    """Return the path of a data file: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).exists() else package.parent / name


def is_stream(path: InputPath) -> bool:
    """Return whether path is `-`, a pipe or a device, which cannot be reread or replaced."""
    return path == STANDARD_STREAM or (path.exists() and not path.is_file() and not path.is_dir())


def get_parent(path: InputPath) -> InputPath:
    """Return the directory of path. That of an archive's root is the archive's directory."""
    return cast(InputPath, path.parent)


def is_standard_output(path: Path) -> bool:
    """Return whether path is the file to which standard output is redirected."""
    return path.is_file() and os.path.samestat(path.stat(), os.fstat(1))


def repair_file_name(name: str) -> str:
    """Return name, a path or an id built from one, in a form that can be written as UTF-8.

    A component that the file system's encoding could not decode is decoded as GB18030, which is
    what an archive made on Chinese Windows leaves.
    """
    if not _UNDECODED_BYTE.search(name):
        return name
    return "/".join(
        os.fsencode(part).decode("gb18030", "backslashreplace")
        if _UNDECODED_BYTE.search(part)
        else part
        for part in name.split("/")
    )
