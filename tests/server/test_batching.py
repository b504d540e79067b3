"""The request batcher, with a model that the test releases one batch at a time."""

import asyncio
import threading

import pytest

from spacy_cmrel.server import batching
from spacy_cmrel.server.batching import PredictionError, QueueFullError, RequestBatcher


class BlockedModel:
    """Upper-cases texts and records its batches. It blocks until `unblocked` is set."""

    def __init__(self):
        self.batches = []
        self.unblocked = threading.Event()

    def __call__(self, texts):
        self.batches.append(texts)
        assert self.unblocked.wait(30)
        if "fail" in texts:
            raise ValueError(" ".join(texts))
        return [text.upper() for text in texts]


def run_behind_blocked_request(requests, *, cancel_index=None, max_characters=1000):
    """Queue requests while the model is busy. Return their results, and the model's batches."""
    model = BlockedModel()

    async def send_requests():
        batcher = RequestBatcher(model, max_requests=4, max_characters=max_characters)
        async with batcher.run_worker(), asyncio.timeout(30):
            first_task = asyncio.create_task(batcher.predict(["first"]))
            while not model.batches:
                await asyncio.sleep(0.001)
            tasks = [asyncio.create_task(batcher.predict(texts)) for texts in requests]
            await asyncio.sleep(0)
            if cancel_index is not None:
                tasks[cancel_index].cancel()
                await asyncio.sleep(0)
            model.unblocked.set()
            results = await asyncio.gather(*tasks, return_exceptions=True)
            assert await first_task == ["FIRST"]
            assert (batcher.request_count, batcher.character_count) == (0, 0)
            return results

    return asyncio.run(send_requests()), model.batches[1:]


def test_concurrent_requests_share_a_batch_and_get_their_own_results():
    results, batches = run_behind_blocked_request([["a", "b"], [], ["c"], [""]])
    assert results == [["A", "B"], [], ["C"], [""]]
    assert batches == [["a", "b", "c", ""]]


def test_short_request_does_not_wait_for_all_of_a_long_one(monkeypatch):
    monkeypatch.setattr(batching, "BATCH_CHARACTERS", 2 * (1 + batching.TEXT_OVERHEAD))
    results, batches = run_behind_blocked_request([list("abcde"), ["z"]])
    assert results == [list("ABCDE"), ["Z"]]
    assert batches == [["a", "b"], ["z", "c"], ["d", "e"]]


@pytest.mark.parametrize(("max_characters", "accepted_count"), [(1000, 3), (len("firstab"), 2)])
def test_request_beyond_a_queue_limit_is_rejected(max_characters, accepted_count):
    requests = [["a"], ["b"], ["c"], ["d"]]
    results, _ = run_behind_blocked_request(requests, max_characters=max_characters)
    assert results[:accepted_count] == [["A"], ["B"], ["C"]][:accepted_count]
    assert all(isinstance(result, QueueFullError) for result in results[accepted_count:])


def test_cancelled_request_is_not_processed():
    results, batches = run_behind_blocked_request([["a"], ["b"]], cancel_index=0)
    assert results[1] == ["B"]
    assert batches == [["b"]]


def test_failure_affects_only_its_request_and_logs_no_text(caplog):
    results, _ = run_behind_blocked_request([["a"], ["fail", "张某"], ["b"]])
    assert (results[0], type(results[1]), results[2]) == (["A"], PredictionError, ["B"])
    assert "ValueError" in caplog.text
    assert "张某" not in caplog.text
