"""`cmrel compare`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from . import options
from .train import build_job


def compare(
    context: Context,
    configs: Annotated[
        str, Option(help="Such as 'quick casrel quick+vars.cln=false', where + adds a setting.")
    ],
    train: Annotated[Path, Option(help="The corpus to train on.")],
    dev: Annotated[Path, Option(help="The corpus to tune and score on.")],
    output: Annotated[Path, Option(help="The directory for the runs and for table.md.")],
    format: options.Format = None,
    gpu_id: options.GpuId = None,
) -> None:
    """Train several configs, and write one table.

    Configs that are trained already are skipped. A --section.key VALUE applies to all of them.
    """
    from ..training.comparison import compare_configs

    job = build_job(context, [train], [str(dev)], output, format, gpu_id)
    print(compare_configs(configs.replace(",", " ").split(), job))
