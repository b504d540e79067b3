"""A Backend that runs the pipeline in a pool of worker processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

from ..errors import InputError
from .backend import PipelineInfo, PipelineOptions, Predictor, get_pipeline_info
from .batching import Batch

if TYPE_CHECKING:
    from spacy.language import Language


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _initialize_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    # A parent that receives SIGKILL cannot shut the pool down.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


@cache
def _load_pipeline(options: PipelineOptions, worker_count: int) -> Language:
    """Load once in each worker. An error in the pool's initializer would not reach the parent."""
    import torch

    torch.set_num_threads(max(1, torch.get_num_threads() // worker_count))
    return options.load_pipeline()


def _get_info(options: PipelineOptions, worker_count: int) -> PipelineInfo:
    return get_pipeline_info(_load_pipeline(options, worker_count), options)


def _predict_batch(options: PipelineOptions, worker_count: int, batch: Batch) -> bytes:
    from .prediction import predict_json_lines

    return predict_json_lines(_load_pipeline(options, worker_count), batch)


@contextmanager
def run_in_processes(options: PipelineOptions, *, worker_count: int) -> Iterator[Predictor]:
    """Yield a Predictor with worker_count processes, which divide the CPU threads between them.

    The workers load the pipeline concurrently, and this process does not load it.
    """
    pool = ProcessPoolExecutor(
        worker_count, multiprocessing.get_context("spawn"), _initialize_worker
    )

    def predict_batches(batches: Iterable[Batch]) -> Iterable[bytes]:
        predict_batch = partial(_predict_batch, options, worker_count)
        return pool.map(predict_batch, batches, buffersize=2 * worker_count)

    try:
        # The pool starts one process for each submitted task.
        futures = [pool.submit(_get_info, options, worker_count) for _ in range(worker_count)]
        yield Predictor(futures[0].result(), predict_batches)
    except BrokenProcessPool:
        raise InputError(
            f"One of the {worker_count} worker processes was killed, possibly for lack of memory."
        ) from None
    finally:
        pool.terminate_workers()
