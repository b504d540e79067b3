"""A Backend that runs the pipeline on Ray Data."""

import logging
import os
import pickle
import socket
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Any

import torch
from spacy.language import Language

from ..errors import InputError, require_extra
from .backend import PipelineOptions, Predictor, get_pipeline_info
from .batching import Batch
from .loading import can_use_gpu, choose_device, get_relation_pipes
from .prediction import predict_json_lines

BATCHES_PER_DATASET = 4000  # bounds the driver's memory
MAX_RETRIES = 10  # by default, Ray retries forever a batch that kills its worker


class Worker:
    """A Ray actor that maps a row with a pickled batch to a row with its JSON lines.

    pipeline_refs: one ObjectRef to the pickled pipeline, in a list so that Ray does not resolve it.
    """

    def __init__(self, pipeline_refs: list[Any], device: torch.device) -> None:
        import ray

        torch.set_num_threads(1)
        self.nlp = pickle.loads(ray.get(pipeline_refs[0]))
        for pipe in get_relation_pipes(self.nlp):
            pipe.to_device(device)

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return {"lines": predict_json_lines(self.nlp, pickle.loads(row["batch"]))}


def _restrict_to_loopback(proxy_socket: socket.socket) -> None:
    # Ray reads this on import, and otherwise listens on the network interface.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # Even with usage statistics off, Ray queries the cloud providers' metadata addresses.
    # A proxy port that is bound but not listening keeps those requests on this machine.
    proxy_socket.bind(("127.0.0.1", 0))
    proxy_url = f"http://127.0.0.1:{proxy_socket.getsockname()[1]}"
    for name in ("http_proxy", "https_proxy"):
        os.environ[name] = os.environ[name.upper()] = proxy_url
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1,localhost"


def _connect(address: str | None, proxy_socket: socket.socket) -> Any:
    """Return the `ray` module, connected to the cluster at address or to a new local one."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Under `uv run`, Ray would upload the working directory, with any patient data in it.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    # `max_task_retries` has no replacement yet, which is why the extra excludes Ray 2.64.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    if not address:
        _restrict_to_loopback(proxy_socket)
    with require_extra("ray"):
        import ray.data
    local_options: dict[str, Any] = (
        {} if address else {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    )
    ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False, **local_options)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    return ray


def _predict_batches(
    nlp: Language,
    use_gpu: bool,
    worker_count: int | None,
    address: str | None,
    batches: Iterable[Batch],
) -> Iterator[bytes]:
    with socket.socket() as proxy_socket:
        ray = _connect(address, proxy_socket)
        try:
            resource_count = int(ray.cluster_resources().get("GPU" if use_gpu else "CPU", 1))
            arguments = ([ray.put(pickle.dumps(nlp))], torch.device("cuda" if use_gpu else "cpu"))
            rows = ({"batch": pickle.dumps(batch)} for batch in batches)
            for chunk in batched(rows, BATCHES_PER_DATASET, strict=False):
                dataset = ray.data.from_items(list(chunk), override_num_blocks=len(chunk)).map(
                    Worker,
                    fn_constructor_args=arguments,
                    compute=ray.data.ActorPoolStrategy(
                        min_size=1, max_size=worker_count or max(1, resource_count)
                    ),
                    num_cpus=1,
                    num_gpus=int(use_gpu),
                    max_task_retries=MAX_RETRIES,
                )
                for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
                    yield from table["lines"].to_pylist()
        except ray.exceptions.RayError as error:
            raise InputError(f"Ray failed: {str(error).splitlines()[-1]}") from None
        finally:
            ray.shutdown()


@contextmanager
def run_on_ray(
    options: PipelineOptions, *, worker_count: int | None = None, address: str | None = None
) -> Iterator[Predictor]:
    """Yield a Predictor on Ray. The driver sends the pipeline and the texts to the nodes.

    worker_count: the maximum actor count. Default: one for each GPU if the pipeline can use a GPU,
        and else one for each CPU.
    address: the cluster's address. Default: start a local cluster that listens on loopback.
    """
    has_gpu = choose_device(options.gpu_id).type == "cuda"
    nlp = replace(options, gpu_id=-1).load_pipeline()
    use_gpu = has_gpu and can_use_gpu(nlp)
    predict_batches = partial(_predict_batches, nlp, use_gpu, worker_count, address)
    yield Predictor(get_pipeline_info(nlp, options), predict_batches)
