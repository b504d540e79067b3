"""`cmrel optimize`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def optimize(
    model: options.Model,
    out: Annotated[Path, Argument(help="The directory for the optimized pipeline.")],
    texts: Annotated[
        Path | None,
        Option(help="Texts to fit and validate the int8 model on. Default: the bundled sample."),
    ] = None,
    text_field: options.TextField = None,
) -> None:
    """Write a pipeline with int8 weights, which runs several times as fast on a CPU."""
    from ..training.quantization import write_quantized_pipeline

    write_quantized_pipeline(model, out, texts, text_field)
