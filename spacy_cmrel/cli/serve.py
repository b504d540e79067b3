"""`cmrel serve`."""

from functools import partial
from typing import Annotated

from typer import Option

from ..errors import require_extra
from . import options


def serve(
    model: options.Model,
    host: Annotated[
        str,
        Option(help="The address to listen on. Any but loopback requires CMREL_API_TOKEN."),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, help="The port to listen on, or 0 for any free port.")
    ] = 8000,
    threshold: options.Threshold = None,
    gpu_id: options.GpuId = None,
) -> None:
    """Serve a pipeline over HTTP: POST /v1/extract, and a page at / to paste text into.

    If the environment variable CMREL_API_TOKEN is set, requests must send it as a bearer token.
    """
    with require_extra("serve"):
        from ..server.process import run_server
    from ..inference.loading import load_pipeline

    load_model = partial(load_pipeline, model, threshold=threshold, gpu_id=gpu_id)
    run_server(load_model, host=host, port=port)
