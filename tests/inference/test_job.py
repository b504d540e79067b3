"""Resumption, locking and the final count of an extraction job."""

import os
import stat
from contextlib import contextmanager

import pytest

from spacy_cmrel.annotations.schema import Schema
from spacy_cmrel.cli import main
from spacy_cmrel.errors import InputError
from spacy_cmrel.formats.inputs import Inputs
from spacy_cmrel.inference import batching, prediction
from spacy_cmrel.inference.backend import PipelineInfo, PipelineOptions, Predictor
from spacy_cmrel.inference.job import run_extraction
from spacy_cmrel.inference.journal import get_journal_path
from spacy_cmrel.inference.output import Output
from tests.examples import CORPUS, format_jsonl, parse_jsonl, write_jsonl

IDS = [str(index) for index in range(8)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batching, "MAX_BATCH_CHARACTERS", 22)


class FakeJob:
    """A job of four batches, whose backend records the ids that it receives."""

    def __init__(self, directory):
        self.source = write_jsonl(directory / "in.jsonl", [{"id": i, "text": "甲"} for i in IDS])
        self.weights = write_jsonl(directory / "model" / "weights", [1])
        self.output = directory / "out.jsonl"
        self.journal = get_journal_path(self.output)

    def run(self, on_batch=lambda batch: batch, threshold=None, **options):
        predicted_ids = []

        def predict_batches(batches):
            for batch in map(on_batch, batches):
                predicted_ids.extend(record.id for record in batch)
                yield format_jsonl({"id": r.id, "text": r.text} for r in batch).encode()

        @contextmanager
        def backend(_):
            yield Predictor(PipelineInfo([self.weights.parent], False, Schema([])), predict_batches)

        arguments = PipelineOptions("", threshold), Inputs([self.source])
        run_extraction(*arguments, Output(self.output, "jsonl"), backend=backend, **options)
        return predicted_ids

    def interrupt_before(self, record_id):
        def interrupt(batch):
            if batch[0].id == record_id:
                raise KeyboardInterrupt
            return batch

        with pytest.raises(KeyboardInterrupt):
            self.run(interrupt)

    def get_output_ids(self):
        return [line["id"] for line in parse_jsonl(self.output.read_text("utf-8"))]


@pytest.fixture
def job(tmp_path):
    return FakeJob(tmp_path)


def test_resume_predicts_only_the_remaining_documents(job, tmp_path):
    job.interrupt_before("4")
    assert not job.output.exists()
    assert job.run(resume=True) == IDS[4:]
    assert job.get_output_ids() == IDS
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "model", "out.jsonl"]


def test_job_without_resume_starts_again(job):
    job.interrupt_before("4")
    assert job.run() == job.get_output_ids() == IDS


def test_journal_truncated_anywhere_resumes_after_its_last_complete_batch(job):
    job.interrupt_before("6")
    content = job.journal.read_bytes()
    for size in range(len(content), 0, -7):
        job.journal.write_bytes(content[:size])
        completed_count = content[:size].count(b"}\n") // 2 * 2
        assert job.run(resume=True) == IDS[completed_count:]
        assert job.get_output_ids() == IDS


def test_corrupt_batch_is_predicted_again(job):
    job.interrupt_before("6")
    job.journal.write_bytes(job.journal.read_bytes().replace(b'"3"', b'"9"'))
    assert job.run(resume=True) == IDS[2:]
    assert job.get_output_ids() == IDS


@pytest.mark.parametrize("changed", ["source", "weights", "threshold"])
def test_resume_rejects_the_journal_of_another_job(job, changed):
    job.interrupt_before("4")
    if changed != "threshold":
        write_jsonl(getattr(job, changed), [{"text": "乙"}])
    with pytest.raises(InputError, match="another model, input or option"):
        job.run(resume=True, threshold=0.9 if changed == "threshold" else None)
    assert job.journal.exists()


@pytest.mark.parametrize("resume", [False, True])
def test_second_job_on_the_same_output_fails_and_the_first_completes(job, resume):
    def start_second_job(batch):
        with pytest.raises(InputError, match="out.jsonl is locked"):
            job.run(resume=resume)
        return batch

    assert job.run(start_second_job) == job.get_output_ids() == IDS


def test_missing_results_fail_the_job_and_keep_the_previous_output(job):
    job.run()
    with pytest.raises(InputError, match="have 4 documents, but the input has 8"):
        job.run(lambda batch: batch[:1])
    assert job.get_output_ids() == IDS


def test_input_that_shrinks_during_the_job_does_not_shrink_the_output(job):
    def truncate_input(batch):
        job.source.write_text("")
        return batch

    job.run(truncate_input)
    assert job.get_output_ids() == IDS


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
def test_journal_is_private_even_if_a_readable_one_exists(job):
    job.journal.touch()
    job.journal.chmod(0o644)
    job.interrupt_before("2")
    assert stat.S_IMODE(job.journal.stat().st_mode) == 0o600


@pytest.mark.parametrize("output_format", ["jsonl", "csv"])
def test_interrupted_command_names_its_journal_and_resumes_to_the_same_output(
    cmrel, model, corpus, tmp_path, monkeypatch, caplog, output_format
):
    args, output = ("extract", model, corpus, "--to", output_format, "--output"), tmp_path / "out"
    cmrel(*args, tmp_path / "expected")
    predict_batch, texts, interrupts = prediction.predict_batch, [], [KeyboardInterrupt]

    def interrupt_once(nlp, batch):
        if len(texts) >= 4 and interrupts:
            raise interrupts.pop()
        texts.extend(record.text for record in batch)
        return predict_batch(nlp, batch)

    monkeypatch.setattr(prediction, "predict_batch", interrupt_once)
    with pytest.raises(SystemExit, match="130"):
        main([*map(str, args), str(output)])
    assert str(get_journal_path(output)) in caplog.text and "--resume" in caplog.text
    cmrel(*args, output, "--resume")
    assert texts == list(CORPUS)
    assert output.read_bytes() == (tmp_path / "expected").read_bytes()
