"""The `package` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..console.log import logger


def package(
    model: Annotated[Path, Argument(help="A pipeline's directory.")],
    output_directory: Annotated[Path, Argument(help="The directory for the wheel.")],
    name: Annotated[str, Option(help="The pipeline will load as zh_NAME.")] = "cmrel",
    version: Annotated[str, Option(help="The wheel's version.")] = "0.1.0",
) -> None:
    """Build a pipeline's wheel. Unlike `spacy package --build wheel`, this needs no network."""
    from ..training.packaging import build_wheel

    logger.info(f"Wrote {build_wheel(model, output_directory, name=name, version=version)}.")
