"""Writing a directory in which `spacy project run` works without a checkout."""

import shutil
from pathlib import Path

from ...errors import InputError
from ...storage.atomic import atomic_path
from ...storage.paths import get_resource_path

RESOURCES = (
    "project.yml",
    "assets/acupuncture",
    "assets/clinical",
    "assets/documents",
    "assets/sample",
)


def write_project(directory: Path) -> None:
    """Copy project.yml and the bundled samples into `directory`, which may already exist.

    Raise InputError, and write nothing, if that would replace a file with other content.
    """
    copies = {
        directory / name / path.relative_to(resource): path
        for name, resource in zip(RESOURCES, map(get_resource_path, RESOURCES), strict=True)
        for path in (sorted(resource.rglob("*")) if resource.is_dir() else [resource])
        if not path.is_dir()
    }
    for target, source in copies.items():
        if target.exists() and target.read_bytes() != source.read_bytes():
            raise InputError(
                f"{target} exists and differs from the bundled file. Delete it, or choose another "
                "directory."
            )
    for target, source in copies.items():
        with atomic_path(target) as temporary_path:
            shutil.copyfile(source, temporary_path)
