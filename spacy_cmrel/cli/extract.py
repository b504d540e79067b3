"""`cmrel extract`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..console.log import logger
from ..errors import InputError
from ..storage.paths import STANDARD_STREAM
from . import options

if TYPE_CHECKING:
    from ..inference.backend import Backend


def extract(
    model: options.Model,
    inputs: Annotated[
        list[Path],
        Argument(
            help="Text, Word, PDF, JSON or table files, directories, or - for standard input."
        ),
    ],
    output: Annotated[
        Path, Option(help="The output path. Default: standard output.", show_default=False)
    ] = STANDARD_STREAM,
    to: options.To = None,
    lines: Annotated[bool, Option("--lines", help="Each line of a text is a document.")] = False,
    text_field: options.TextField = None,
    id_field: Annotated[str | None, Option(help="The field or column with the id.")] = None,
    keep: Annotated[
        list[str] | None, Option(help="An input field to copy to the output. May be repeated.")
    ] = None,
    encoding: Annotated[
        str | None, Option(help="The encoding of text files, such as gb18030. Default: detected.")
    ] = None,
    aliases: options.Aliases = None,
    evidence: options.Evidence = False,
    threshold: options.Threshold = None,
    gpu_id: options.GpuId = None,
    workers: Annotated[int | None, Option(min=1, help="The number of worker processes.")] = None,
    resume: options.Resume = False,
    ray: Annotated[bool, Option("--ray", help="Run on Ray Data, on this machine.")] = False,
    ray_address: Annotated[
        str | None, Option(help="Run on the Ray cluster at this address.")
    ] = None,
) -> None:
    """Write each document's entities and triplets, by default as a JSON line."""
    from ..formats.inputs import Inputs
    from ..graph.aliases import read_aliases
    from ..inference.backend import PipelineOptions
    from ..inference.job import run_extraction
    from ..inference.journal import get_journal_path
    from ..inference.output import Output, infer_output_format
    from ..storage.atomic import validate_output_path
    from ..storage.locks import OutputLockedError

    validate_output_path(output, [*inputs, aliases])
    output_format = to or infer_output_format(output, "jsonl")
    target = Output(output, output_format, read_aliases(aliases) if aliases else {}, evidence)
    fields = [name for names in keep or () for name in names.split(",")]
    source = Inputs(inputs, lines, text_field, id_field, fields, encoding=encoding)
    pipeline, backend = (
        PipelineOptions(model, threshold, gpu_id),
        _choose_backend(workers, ray, ray_address),
    )
    try:
        error_count = run_extraction(pipeline, source, target, backend=backend, resume=resume)
    except BaseException as error:
        if not isinstance(error, OutputLockedError) and get_journal_path(output).exists():
            logger.warning(
                f"The completed batches, with their texts, are in {get_journal_path(output)}. "
                "Add --resume to the same command to continue, or delete that file."
            )
        raise
    if error_count:
        raise InputError(f"Inputs skipped, as listed above: {error_count}. The others are written.")


def _choose_backend(worker_count: int | None, use_ray: bool, ray_address: str | None) -> Backend:
    from ..inference.backend import run_in_current_process
    from ..inference.processes import run_in_processes

    if use_ray or ray_address:
        from ..inference.ray_backend import run_on_ray

        return partial(run_on_ray, worker_count=worker_count, address=ray_address)
    if worker_count and worker_count > 1:
        return partial(run_in_processes, worker_count=worker_count)
    return run_in_current_process
