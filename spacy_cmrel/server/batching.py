"""Dynamic batching: the texts of concurrent requests go to the model together, on one thread."""

import asyncio
import traceback
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from ..console.log import logger

BATCH_CHARACTERS = 4_000  # a batch is full at this size, which bounds a short request's wait
TEXT_OVERHEAD = 10  # characters added to each text's size, so that empty texts fill a batch too
MAX_BATCH_DELAY = 0.005  # seconds


class QueueFullError(Exception):
    """The queue has no capacity for a request."""


class PredictionError(Exception):
    """The model raised an exception. Its message is dropped, as it may quote the text."""


@dataclass(eq=False)
class _Request[T]:
    texts: Sequence[str]
    future: asyncio.Future[list[T]]
    results: list[T] = field(default_factory=list)


class RequestBatcher[T]:
    """A bounded queue of requests, served round-robin so that a long one does not block the rest.

    predict_texts: maps a list of texts to one result each. It runs on a single worker thread.
    max_requests, max_characters: limits on the queued and running requests together.
    """

    def __init__(
        self,
        predict_texts: Callable[[list[str]], list[T]],
        *,
        max_requests: int,
        max_characters: int,
    ) -> None:
        self.predict_texts = predict_texts
        self.max_requests = max_requests
        self.max_characters = max_characters
        self.request_count = 0
        self.character_count = 0
        self._queue: deque[_Request[T]] = deque()
        self._request_arrived = asyncio.Event()

    @asynccontextmanager
    async def run_worker(self) -> AsyncIterator[None]:
        """Process the queue for the duration of the block."""
        with ThreadPoolExecutor(1, "cmrel-model") as self._executor:
            task = asyncio.create_task(self._process_queue())
            try:
                yield
            finally:
                task.cancel()

    async def predict(self, texts: Sequence[str]) -> list[T]:
        """Return one result for each text. Cancelling the call removes its texts from the queue.

        Raises QueueFullError at once if a limit would be exceeded, and PredictionError if the
        model fails on one of these texts.
        """
        if not texts:
            return []
        character_count = sum(map(len, texts))
        if (
            self.request_count >= self.max_requests
            or self.character_count + character_count > self.max_characters
        ):
            raise QueueFullError
        request = _Request[T](texts, asyncio.get_running_loop().create_future())
        self._queue.append(request)
        self._request_arrived.set()
        self.request_count += 1
        self.character_count += character_count
        try:
            return await request.future
        finally:
            self.request_count -= 1
            self.character_count -= character_count
            if request.future.cancelled() and request in self._queue:
                self._queue.remove(request)

    async def _process_queue(self) -> None:
        expected_count = 1
        while True:
            await self._wait_for_requests(1)
            # The clients that were just answered are about to send again. Without this delay they
            # would miss the batch, and split into small groups. A lone client is never delayed.
            with suppress(TimeoutError):
                async with asyncio.timeout(MAX_BATCH_DELAY):
                    await self._wait_for_requests(expected_count)
            batch = self._dequeue_batch()
            await self._run_batch(batch)
            expected_count = len(self._queue) + len(batch)
            self._queue.extend(request for request in batch if not request.future.done())

    async def _wait_for_requests(self, count: int) -> None:
        while len(self._queue) < count:
            self._request_arrived.clear()
            await self._request_arrived.wait()

    def _dequeue_batch(self) -> dict[_Request[T], list[str]]:
        """Return the next unprocessed texts of the requests at the head of the queue."""
        batch: dict[_Request[T], list[str]] = {}
        size = 0
        while self._queue and size < BATCH_CHARACTERS:
            request = self._queue.popleft()
            batch[request] = []
            for index in range(len(request.results), len(request.texts)):
                batch[request].append(request.texts[index])
                size += len(request.texts[index]) + TEXT_OVERHEAD
                if size >= BATCH_CHARACTERS:
                    break
        return batch

    async def _run_batch(self, batch: dict[_Request[T], list[str]]) -> None:
        """Add the results to each request. After a failure, run each request on its own."""
        texts = [text for request_texts in batch.values() for text in request_texts]
        loop = asyncio.get_running_loop()
        try:
            results = iter(await loop.run_in_executor(self._executor, self.predict_texts, texts))
        except Exception as error:
            for request, request_texts in batch.items():
                if len(batch) > 1:
                    await self._run_batch({request: request_texts})
                elif not request.future.done():
                    stack = "".join(traceback.format_tb(error.__traceback__))
                    logger.error("The pipeline raised %s at:\n%s", type(error).__name__, stack)
                    request.future.set_exception(PredictionError(type(error).__name__))
            return
        for request, request_texts in batch.items():
            request.results += [next(results) for _ in request_texts]
            if len(request.results) == len(request.texts) and not request.future.done():
                request.future.set_result(request.results)
