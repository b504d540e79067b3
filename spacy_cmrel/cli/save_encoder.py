"""The `save-encoder` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def save_encoder(
    name: Annotated[str, Argument(help="A repository on the Hugging Face Hub, or a directory.")],
    output_directory: Annotated[Path, Argument(help="A new directory, to use as --vars.encoder.")],
    allow_pickle: Annotated[
        bool,
        Option(
            "--allow-pickle",
            help="Read a checkpoint from before torch 1.6. This runs any code that it holds.",
        ),
    ] = False,
) -> None:
    """Save a pretrained encoder as safetensors, for offline use."""
    from ..console.log import logger
    from ..ml.pretrained import loading

    loading.save_encoder(name, output_directory, allow_pickle=allow_pickle)
    logger.info(f"Wrote {output_directory}.")
