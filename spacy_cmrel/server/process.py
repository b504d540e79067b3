"""Running the application on uvicorn, with the access control that its address requires."""

import os
import re
import signal
import socket
from collections.abc import Callable
from ipaddress import ip_address

import uvicorn
from spacy.language import Language

from ..console.log import logger
from ..errors import InputError
from ..inference.prediction import needs_entities
from .app import LOOPBACK_HOSTS, create_app
from .requests import Limits

TOKEN_VARIABLE = "CMREL_API_TOKEN"


def run_server(
    load_pipeline: Callable[[], Language],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    limits: Limits = Limits(),  # noqa: B008 (it is immutable)
) -> None:
    """Serve a pipeline until SIGTERM or SIGINT, then finish the requests in flight and return.

    Call it from the main thread, which receives the signals.

    load_pipeline: returns the pipeline. It is called after the address and the token are checked.
    host: the address to listen on. Unless it is loopback, CMREL_API_TOKEN must be set.
    port: the port to listen on. With 0, the system chooses one.
    limits: the limits on a request and on the queue.
    """
    token = _read_token(host)
    url_host = f"[{host}]" if ":" in host else host
    with _create_listener(host, port) as listener:
        nlp = load_pipeline()
        if needs_entities(nlp):
            raise InputError(
                "The pipeline relates entities that its input must provide, but a request has "
                "only texts. Add a component that sets doc.ents, or train it with term lists."
            )
        # On loopback, the Host check stops DNS rebinding. Elsewhere, the token does.
        allowed_hosts = (*LOOPBACK_HOSTS, url_host) if _is_loopback(host) else ("*",)
        app = create_app(nlp, token=token, allowed_hosts=allowed_hosts, limits=limits)
        # The access log is off because a client could put a text into the URL.
        config = uvicorn.Config(app, log_level="warning", access_log=False, lifespan="on")
        server = uvicorn.Server(config)
        # uvicorn raises the signal again after its shutdown. With this handler, that is no error.
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, server.handle_exit)
        logger.info(f"Serving on http://{url_host}:{listener.getsockname()[1]}")
        server.run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _read_token(host: str) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token and not _is_loopback(host):
        raise InputError(
            f"host {host!r} is not a loopback address, so it requires a token. "
            f"Set the environment variable {TOKEN_VARIABLE} to a long random string."
        )
    if not re.fullmatch("[ -~]*", token):
        raise InputError(f"{TOKEN_VARIABLE} must be printable ASCII, as it is sent in a header.")
    return token or None


def _create_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048)
    # Connections inherit this. Nagle's algorithm would delay each response by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
