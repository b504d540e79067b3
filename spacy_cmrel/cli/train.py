"""`cmrel train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from . import options

if TYPE_CHECKING:
    from ..training.train import TrainingJob


def build_job(
    context: Context,
    train: list[Path],
    dev: list[str] | None,
    output: Path,
    format: str | None,
    gpu_id: int | None,
    resume: bool = False,
    overwrite: bool = False,
    set_aside: bool = False,
) -> TrainingJob:
    """Return the job that a command's options describe. An empty `--dev` is ignored."""
    from ..training.config import parse_overrides
    from ..training.train import TrainingJob

    return TrainingJob(
        train,
        [Path(path) for path in dev or () if path],
        output,
        parse_overrides(context.args),
        format,
        gpu_id,
        resume,
        "set-aside" if set_aside else "overwrite" if overwrite else "refuse",
    )


def train(
    context: Context,
    config: options.Config,
    train: options.Train,
    output: options.RunDirectory,
    dev: options.Dev = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    set_aside: options.SetAside = False,
    init: Annotated[
        str, Option(help="A trained pipeline to start from. The corpus may have other predicates.")
    ] = "",
    terms: options.Terms = None,
    format: options.Format = None,
    gpu_id: options.GpuId = None,
) -> None:
    """Train a pipeline.

    Change any setting with --section.key VALUE, such as --vars.epochs 5.
    """
    from ..training.train import train_pipeline

    job = build_job(context, train, dev, output, format, gpu_id, resume, overwrite, set_aside)
    train_pipeline(config, job, init=init, terms=terms)
