"""Building a wheel of a trained pipeline."""

import shutil
import tempfile
from pathlib import Path

from build import ProjectBuilder
from pyproject_hooks import quiet_subprocess_runner
from spacy.cli.package import package as write_package_source

from ..errors import InputError
from ..storage.atomic import atomic_path


def build_wheel(model: Path, output_directory: Path, *, name: str, version: str) -> Path:
    """Build a wheel in `output_directory`, with no network access, and return its path.

    model: A pipeline's directory.
    name: The installed pipeline loads as `zh_{name}`.
    """
    if not (model / "meta.json").is_file():
        raise InputError(f"model must be a pipeline's directory; '{model}' has no meta.json.")
    with tempfile.TemporaryDirectory() as build_directory:
        write_package_source(
            model, Path(build_directory), name=name, version=version, create_sdist=False
        )
        (source_directory,) = Path(build_directory).iterdir()
        builder = ProjectBuilder(source_directory, runner=quiet_subprocess_runner)
        wheel = Path(builder.build("wheel", build_directory))
        with atomic_path(output_directory / wheel.name) as temporary_path:
            shutil.move(wheel, temporary_path)
    return output_directory / wheel.name
