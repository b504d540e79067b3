"""The extraction job: read the input, predict, journal the batches, and write the output."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile

from ..about import __version__
from ..annotations.record import Record
from ..annotations.serialization import record_from_dict
from ..console.log import logger
from ..console.progress import track_progress
from ..errors import InputError
from ..formats.inputs import Inputs
from ..formats.jsonl import OUTPUT_FIELDS
from ..storage.atomic import open_atomic
from ..storage.locks import lock_output
from ..storage.paths import is_stream
from .backend import Backend, PipelineOptions, Predictor, run_in_current_process
from .batching import Batch, iter_batches
from .earlier_outputs import exclude_earlier_outputs
from .journal import Journal
from .output import Output
from .spool import InputSpool

MAX_SPOOL_MEMORY = 32 * 2**20  # in bytes; a larger input is spooled to an unnamed private file


def run_extraction(
    options: PipelineOptions,
    inputs: Inputs,
    output: Output,
    *,
    backend: Backend = run_in_current_process,
    resume: bool = False,
) -> int:
    """Write the predictions for every valid input record, and return the count of input errors.

    Raise InputError at once if another job is writing the same output.

    backend: runs the pipeline that options names.
    resume: reuse the batches in the journal of an interrupted job with the same arguments.
    """
    is_journaled = not is_stream(output.path)
    if resume and not is_journaled:
        raise InputError(f"resume requires output to be a file or a directory; got {output.path}.")
    spool_directory = str(output.path.resolve().parent) if is_journaled else None
    with (
        lock_output(output.path) if is_journaled else nullcontext(),
        backend(options) as predictor,
        SpooledTemporaryFile(MAX_SPOOL_MEMORY, dir=spool_directory) as file,
    ):
        inputs = exclude_earlier_outputs(replace(inputs, entities=predictor.info.needs_entities))
        output = replace(output, schema=predictor.info.schema)
        spool = InputSpool(inputs, file)
        output.validate_size(spool.document_count, spool.character_count)
        batches = iter_batches(spool.iter_records(), spool.character_count)
        if not is_journaled:
            results = _predict(predictor, batches, 0, spool.document_count)
            _write_output(output, _iter_counted_lines(results, spool.document_count))
            return spool.error_count
        fingerprint = _compute_fingerprint(predictor.info.saved_paths, options.threshold, spool)
        journal, completed_count = Journal(output.path, fingerprint), 0
        if resume:
            completed_count = sum(map(len, islice(batches, journal.recover())))
            logger.info(f"Resuming after {completed_count} of {spool.document_count} documents.")
        else:
            journal.create()
        for lines in _predict(predictor, batches, completed_count, spool.document_count):
            journal.append(lines)
        counted_lines = _iter_counted_lines(journal.iter_entries(), spool.document_count)
        progress = track_progress(counted_lines, "Writing", total=spool.document_count, unit="doc")
        _write_output(output, progress)
        journal.path.unlink()
        return spool.error_count


def _compute_fingerprint(
    saved_paths: list[Path], threshold: float | None, spool: InputSpool
) -> str:
    """Return a digest of the package version, the pipeline's files, threshold and the input."""
    digest = hashlib.sha256(repr((__version__, threshold, spool.digest)).encode())
    paths = (path for root in saved_paths for path in (root, *sorted(root.rglob("*"))))
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _predict(
    predictor: Predictor, batches: Iterable[Batch], completed_count: int, document_count: int
) -> Iterator[bytes]:
    if completed_count == document_count:
        return
    progress_options = {"total": document_count, "initial": completed_count, "unit": "doc"}
    with track_progress(None, "Extracting", **progress_options) as progress:
        for lines in predictor.predict_batches(batches):
            progress.update(lines.count(b"\n"))
            yield lines


def _iter_counted_lines(results: Iterable[bytes], expected_count: int) -> Iterator[str]:
    """Yield each JSON line. A wrong count raises InputError, which aborts the atomic write."""
    line_count = 0
    for lines in results:
        for line in lines.splitlines(keepends=True):
            line_count += 1
            yield line.decode()
    if line_count != expected_count:
        raise InputError(
            f"The results have {line_count} documents, but the input has {expected_count}."
        )


def _write_output(output: Output, lines: Iterable[str]) -> None:
    """Copy the JSON lines if they are the output's format, and else parse and convert them."""
    if output.format == "jsonl":
        with open_atomic(output.path) as stream:
            stream.writelines(lines)
    else:
        output.write(map(_parse_record, lines))


def _parse_record(line: str) -> Record:
    data = json.loads(line)
    annotations = {name: data.pop(name, None) for name in OUTPUT_FIELDS}
    return replace(record_from_dict(annotations), passthrough_fields=data)
