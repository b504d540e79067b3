"""`cmrel link`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def link(
    model: Annotated[str, Argument(help="A pipeline's directory or package name.")],
    out: Annotated[Path, Argument(help="The directory for the pipeline with the linker.")],
    vocabulary: Annotated[
        Path, Option(help="A table of codes and names, such as ICD-10: CSV, TSV or xlsx.")
    ],
    synonyms: Annotated[
        Path | None,
        Option(help="Coded mentions to learn from. Default: link only exact matches."),
    ] = None,
    label: Annotated[
        list[str] | None, Option(help="An entity type to link; may repeat. Default: all.")
    ] = None,
) -> None:
    """Write a pipeline that links entities to the codes of your vocabulary."""
    from ..training.linking import write_linked_pipeline

    write_linked_pipeline(
        model, out, vocabulary=vocabulary, synonyms=synonyms, labels=label or None
    )
