"""`cmrel extract` in worker processes and on Ray."""

import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from unittest.mock import MagicMock

import psutil
import pytest
import torch

from spacy_cmrel.annotations.record import Record
from spacy_cmrel.inference import ray_backend
from spacy_cmrel.inference.backend import PipelineOptions
from spacy_cmrel.inference.journal import Journal, get_journal_path
from tests.examples import CORPUS, write_jsonl


@pytest.fixture(scope="module")
def job(cmrel, model, tmp_path_factory):
    """The arguments of a job with several batches, and the output of a single process."""
    directory = tmp_path_factory.mktemp("job")
    rows = [{"id": i, "text": text, "ward": i % 3} for i, text in enumerate(list(CORPUS) * 300)]
    args = ["extract", model, write_jsonl(directory / "in.jsonl", rows), "--keep", "ward"]
    return args, cmrel(*args).out


def start_command(args, output):
    command = [sys.executable, "-m", "spacy_cmrel", *map(str, args), "--output", output]
    return psutil.Popen(command, stderr=subprocess.DEVNULL)


def count_journaled_documents(output):
    with suppress(FileNotFoundError):
        return sum(lines.count(b"\n") for lines in Journal(output, "").iter_entries())
    return 0


def wait_for_first_batch(process, output, timeout=200):
    deadline = time.monotonic() + timeout
    while not count_journaled_documents(output):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
def test_workers_exit_with_a_killed_parent_and_their_job_resumes(cmrel, job, tmp_path):
    (args, expected), output = job, tmp_path / "out.jsonl"
    process = start_command([*args, "--workers", 2], output)
    try:
        wait_for_first_batch(process, output)
        process.suspend()
        workers = process.children(recursive=True)
        assert "is locked" in cmrel(*args, "--output", output, "--resume", fails=True).err
    finally:
        process.kill()
        process.wait()
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert len(workers) >= 2 and all(w.status() == psutil.STATUS_ZOMBIE for w in alive)
    assert not output.exists() and get_journal_path(output).exists()
    message = f"Resuming after {count_journaled_documents(output)} of 3000 documents"
    assert message in cmrel(*args, "--output", output, "--resume", "--workers", 2).err
    assert output.read_text("utf-8") == expected
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize(
    ("name", "gpu_count", "worker_count"), [("quick", 1, 2), ("int8", 0, 16), ("svm", 0, 16)]
)
def test_ray_reserves_gpus_only_for_a_float_network_and_uploads_no_directory(
    released, monkeypatch, name, gpu_count, worker_count
):
    ray = MagicMock(**{"cluster_resources.return_value": {"GPU": 2, "CPU": 16}})
    environment_at_init = {}
    ray.init.side_effect = lambda *args, **kwargs: environment_at_init.update(os.environ)
    monkeypatch.setitem(sys.modules, "ray", ray)
    monkeypatch.setitem(sys.modules, "ray.data", ray.data)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(ray_backend, "choose_device", lambda gpu_id: torch.device("cuda", 0))
    with ray_backend.run_on_ray(PipelineOptions(str(released(name))), address="mock") as predictor:
        list(predictor.predict_batches([[Record("甲")]]))
    assert ray.data.from_items().map.call_args.kwargs["num_gpus"] == gpu_count
    assert ray.data.ActorPoolStrategy.call_args.kwargs["max_size"] == worker_count
    assert environment_at_init["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] == "0"


def test_ray_worker_gives_the_lines_of_a_single_process(cmrel, model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", MagicMock(get=lambda reference: reference))
    pipeline = pickle.dumps(PipelineOptions(str(model), gpu_id=-1).load_pipeline())
    worker = ray_backend.Worker([pipeline], torch.device("cpu"))
    row = worker({"batch": pickle.dumps([Record("脑瘤须做MRI", id="1")])})
    source = write_jsonl(tmp_path / "in.jsonl", [{"id": "1", "text": "脑瘤须做MRI"}])
    assert row["lines"].decode() == cmrel("extract", model, source, "--gpu-id", -1).out


@pytest.mark.slow
def test_local_ray_listens_on_loopback_and_retries_a_killed_worker(job, tmp_path):
    (args, expected), output = job, tmp_path / "out.jsonl"
    process = start_command([*args, "--ray"], output)
    try:
        wait_for_first_batch(process, output)
        addresses, workers = set(), []
        for child in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                addresses |= {c.laddr.ip for c in child.net_connections() if c.status == "LISTEN"}
                if "MapWorker" in " ".join(child.cmdline()):
                    workers.append(child)
                if "dashboard.py" in " ".join(child.cmdline()):
                    environment = child.environ()
        workers[0].kill()
        assert process.wait(200) == 0
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert environment["RAY_USAGE_STATS_ENABLED"] == "0"
    assert environment["http_proxy"].startswith("http://127.0.0.1:")
    assert output.read_text("utf-8") == expected


@pytest.mark.slow
def test_parent_of_worker_processes_imports_neither_spacy_nor_torch(python):
    modules = "spacy_cmrel.cli, spacy_cmrel.inference.job, spacy_cmrel.inference.processes"
    imported = python("-c", f"import sys, {modules}; print(*sys.modules)").out.split()
    assert "spacy_cmrel.inference.job" in imported and not {"spacy", "torch"} & set(imported)
