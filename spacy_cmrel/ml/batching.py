"""Grouping windows into batches, and distributing those over threads and processes."""

import math
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

MIN_BATCHES_PER_THREAD = 2  # with fewer, threads would wait for the longest batch
_IMPORTING_PID = os.getpid()


def batch_by_padded_size(
    texts: Sequence[str], max_tokens: int, max_padding: float = math.inf
) -> Iterator[list[int]]:
    """Yield the indices of texts of similar length, whose padded size is at most max_tokens.

    max_padding: the maximum number of padding positions in a batch.
    """
    batch: list[int] = []
    token_count = 0
    for i in sorted(range(len(texts)), key=lambda i: len(texts[i])):
        length = len(texts[i])
        padding = len(batch) * length - token_count
        if batch and ((len(batch) + 1) * length > max_tokens or padding > max_padding):
            yield batch
            batch, token_count = [], 0
        batch.append(i)
        token_count += length
    if batch:
        yield batch


def run_batches[T](
    function: Callable[[list[int]], T], batches: Sequence[list[int]], *, parallel: bool
) -> list[T]:
    """Return function's result for each batch, in order.

    parallel: give each thread its own batches, so that none idles while Python decodes.
    """
    if os.getpid() != _IMPORTING_PID:
        torch.set_num_threads(1)  # OpenMP's threads do not survive a fork, and it would hang
    thread_count = torch.get_num_threads()
    if not parallel or thread_count == 1 or len(batches) < MIN_BATCHES_PER_THREAD * thread_count:
        return list(map(function, batches))
    try:
        with ThreadPoolExecutor(thread_count, initializer=_limit_to_one_thread) as pool:
            return list(pool.map(function, batches))
    finally:
        torch.set_num_threads(thread_count)  # a worker's setting is the default for new threads


def _limit_to_one_thread() -> None:
    torch.get_num_threads()  # torch initializes a thread on first use, undoing the next line
    torch.set_num_threads(1)


def reduce_for_worker(model: object) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
    """Return a reduction for multiprocessing. torch's own needs more /dev/shm than Docker gives."""
    return _load_in_worker, (pickle.dumps(model),)


def _load_in_worker(model: bytes) -> Any:
    torch.set_num_threads(1)  # or each of the `n_process` workers would use every core
    return pickle.loads(model)
