"""The server as a real process on loopback, and its page in a browser."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import spacy
from playwright.sync_api import expect

from spacy_cmrel import to_dict
from spacy_cmrel.server.process import TOKEN_VARIABLE
from tests.examples import CORPUS, ROOT
from tests.server.stub_pipeline import wait_until

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)
TOKEN = "s3cret"


@contextmanager
def start_server(log_path, *args, token=""):
    with log_path.open("wb") as log:
        environment = {**os.environ, TOKEN_VARIABLE: token, "PYTHONUTF8": "1"}
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, args)],
            stdout=log,
            stderr=log,
            env=environment,
            cwd=ROOT,
        )

    def find_port():
        assert process.poll() is None, log_path.read_text("utf-8")
        return re.search(rb"http://127\.0\.0\.1:(\d+)\s", log_path.read_bytes())

    try:
        wait_until(find_port, timeout=200)
        port = int(find_port()[1])
        url = f"http://127.0.0.1:{port}"
        yield SimpleNamespace(process=process, port=port, url=url, log_path=log_path)
    finally:
        process.kill()
        process.wait()


def start_stub_server(directory):
    """Serve the stub pipeline with a token, and a queue of two requests."""
    return start_server(directory / "log", "tests.server.stub_pipeline", 2, token=TOKEN)


@pytest.fixture(scope="module")
def server(released, tmp_path_factory):
    log_path = tmp_path_factory.mktemp("server") / "log"
    with start_server(log_path, "spacy_cmrel", "serve", released("quick"), "--port", 0) as server:
        yield server


@pytest.fixture(scope="module")
def stub_server(tmp_path_factory):
    with start_stub_server(tmp_path_factory.mktemp("stub_server")) as server:
        yield server


def post_texts(server, texts, query="", **headers):
    """Return the response's status and body."""
    headers |= {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
    body = json.dumps({"texts": texts}).encode()
    request = Request(f"{server.url}/v1/extract{query}", body, headers)
    try:
        response = build_opener(ProxyHandler({})).open(request, timeout=60)
    except HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


def open_partial_request(server, body, content_length):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(
        f"POST /v1/extract HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {content_length}\r\n\r\n{body}".encode()
    )
    return connection


def test_concurrent_clients_get_the_results_of_the_pipeline(server, released):
    texts = [*CORPUS] * 8
    with ThreadPoolExecutor(16) as pool:
        bodies = [
            json.loads(body) for _, body in pool.map(lambda t: post_texts(server, [t]), texts)
        ]
    expected_documents = [to_dict(doc) for doc in spacy.load(released("quick")).pipe(texts)]
    triplets = [triplet for document in expected_documents for triplet in document["triplets"]]
    assert triplets
    for triplet in triplets:
        triplet["score"] = pytest.approx(triplet["score"], abs=1e-3)
    assert bodies == [{"documents": [document]} for document in expected_documents]


def test_foreign_host_header_is_rejected(server):
    assert post_texts(server, ["肺炎"], Host="localhost.invalid")[0] == 400


def test_oversized_body_is_rejected_before_it_is_sent(server):
    with open_partial_request(server, "", content_length=10**9) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_client_that_sends_a_whole_oversized_body_receives_the_413(server):
    assert post_texts(server, ["a" * 20_000_000])[0] == 413


@pytest.fixture
def open_server_page(browser):
    """Open a server's page, and afterwards check that it used no other address."""
    pages, errors = [], []

    def open_page(server, locale):
        pages.append(page := browser.new_page(locale=locale))
        page.on("pageerror", errors.append)
        page.on("request", lambda r: r.url.startswith(f"{server.url}/") or errors.append(r.url))
        page.goto(server.url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []


def test_page_shows_the_triplets_of_pasted_text(server, open_server_page):
    page = open_server_page(server, "zh-CN")
    expect(page.locator("#token")).to_be_hidden()
    page.fill("#input", "肺炎可见发热和咳嗽。\n\n<img src=x>")
    page.get_by_role("button", name="提取").click()
    expect(page.locator(".triplet .name")).to_have_text(["发热", "咳嗽"])
    expect(page.locator(".node .name")).to_have_count(3)
    expect(page.locator(".sentence").last).to_have_text("<img src=x>")


def test_page_asks_for_the_token(stub_server, open_server_page):
    page = open_server_page(stub_server, "en")
    page.fill("#input", "肺炎无发热。")
    page.click("#submit")
    expect(page.locator("#status")).to_have_text("The token is incorrect.")
    page.fill("#token", TOKEN)
    page.click("#submit")
    expect(page.locator(".sentence .badge")).to_have_text(["historical", "J18.9", "negated"])


def test_log_has_no_text_after_errors(stub_server):
    assert post_texts(stub_server, ["fail PatientName"], "?text=PatientName")[0] == 500
    assert post_texts(stub_server, "PatientName")[0] == 422
    with open_partial_request(stub_server, '{"texts": ["PatientName', 100) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
    log = stub_server.log_path.read_text("utf-8")
    assert "ValueError" in log
    assert "PatientName" not in log


def test_disconnection_removes_a_request_from_the_queue(stub_server, tmp_path):
    markers = [tmp_path / "running", tmp_path / "abandoned"]
    body = json.dumps({"texts": [f"block {markers[1]}"]})
    with ThreadPoolExecutor() as pool:
        running = pool.submit(post_texts, stub_server, [f"block {markers[0]}"])
        wait_until(markers[0].exists)
        with open_partial_request(stub_server, body, len(body)):
            assert post_texts(stub_server, [])[0] == 200  # the event loop has read the other one
            assert post_texts(stub_server, ["a"])[0] == 503
        assert post_texts(stub_server, [])[0] == 200  # and now its disconnection
        markers[0].unlink()
        assert running.result()[0] == 200
    assert post_texts(stub_server, ["a"])[0] == 200
    assert not markers[1].exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no graceful SIGTERM")
def test_full_queue_gets_503_and_sigterm_finishes_the_accepted_requests(tmp_path):
    marker = tmp_path / "running"
    with start_stub_server(tmp_path) as server, ThreadPoolExecutor() as pool:
        running = pool.submit(post_texts, server, [f"block {marker}"])
        wait_until(marker.exists)
        others = as_completed([pool.submit(post_texts, server, ["肺炎无发热"]) for _ in range(2)])
        assert next(others).result()[0] == 503
        server.process.send_signal(signal.SIGTERM)

        def is_listener_closed():
            with socket.socket() as connection:
                return connection.connect_ex(("127.0.0.1", server.port)) != 0

        wait_until(is_listener_closed)
        marker.unlink()
        assert running.result()[0] == 200
        assert "临床表现" in next(others).result()[1]
        assert server.process.wait(60) == 0
