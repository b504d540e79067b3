"""The `init` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..console.log import logger


def init(directory: Annotated[Path, Argument(help="The project's directory.")]) -> None:
    """Write project.yml and the bundled samples, to run the workflows without a checkout."""
    from ..training.workflows.project import write_project

    write_project(directory)
    logger.info(f"Wrote {directory / 'project.yml'}. In that directory, run: spacy project run all")
