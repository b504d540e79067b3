"""`cmrel distill`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from . import options
from .train import build_job


def distill(
    context: Context,
    teacher: Annotated[str, Argument(help="A trained pipeline's directory or package name.")],
    texts: Annotated[
        Path,
        Option(help="Unlabelled text: a .txt with one a line, JSON lines, a table or a directory."),
    ],
    train: options.Train,
    output: options.RunDirectory,
    dev: options.Dev = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    set_aside: options.SetAside = False,
    co_teacher: Annotated[
        list[str] | None,
        Option(help="Another pipeline, whose scores are averaged in. May be repeated."),
    ] = None,
    init: Annotated[
        str, Option(help="The pipeline that the student starts from. Default: the teacher.")
    ] = "",
    text_field: options.TextField = None,
    format: options.Format = None,
    gpu_id: options.GpuId = None,
) -> None:
    """Train a student on a teacher's predictions and on gold.

    --vars.layers sets its size.
    """
    from ..training.distillation import distill_pipeline

    job = build_job(context, train, dev, output, format, gpu_id, resume, overwrite, set_aside)
    distill_pipeline([teacher, *(co_teacher or ())], texts, job, init=init, text_field=text_field)
