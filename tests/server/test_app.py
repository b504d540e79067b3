"""The HTTP API, in this process."""

import json
import socket
from unittest.mock import Mock

import pytest
from fastapi.testclient import TestClient

from spacy_cmrel import __version__, to_dict
from spacy_cmrel.errors import InputError
from spacy_cmrel.server.app import create_app
from spacy_cmrel.server.process import TOKEN_VARIABLE, run_server
from spacy_cmrel.server.requests import Limits
from spacy_cmrel.server.schemas import ExtractResponse
from tests.server.stub_pipeline import build_stub_pipeline

JSON_HEADERS = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def stub_nlp():
    return build_stub_pipeline()


@pytest.fixture(scope="module")
def client(stub_nlp):
    limits = Limits(max_body_bytes=5000, max_characters=100, max_texts=5)
    with TestClient(create_app(stub_nlp, limits=limits), "http://localhost:8000") as client:
        yield client


def test_response_has_to_dict_of_each_text_and_matches_the_openapi_model(client, stub_nlp):
    texts = ["肺炎无发热。", "", " \r\n", "😀\0\ufeff"]
    body = client.post("/v1/extract", json={"texts": texts}).json()
    assert body == {"documents": [to_dict(stub_nlp(text)) for text in texts]}
    assert [document["text"] for document in body["documents"]] == texts
    triplet = ExtractResponse.model_validate(body).documents[0].triplets[0]
    assert (triplet.subject.concept.code, triplet.object.cue) == ("J18.9", "无")


def test_body_may_have_a_byte_order_mark_and_a_charset(client):
    content = '{"texts": ["肺炎"]}'.encode("utf-8-sig")
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    response = client.post("/v1/extract", content=content, headers=headers)
    assert response.json()["documents"][0]["text"] == "肺炎"


@pytest.mark.parametrize(
    "content",
    [
        b"",
        '{"texts": ["张某"'.encode(),
        '{"texts": "张某"}'.encode(),
        '{"text": "张某"}'.encode(),
        '{"texts": ["张某", null]}'.encode(),
        '{"texts": ["张某"], "threshold": 0.5}'.encode(),
        '{"texts": ["张某\\ud800"]}'.encode(),
        '{"texts": ["张某"]}'.encode("gbk"),
        b"[" * 4000,
    ],
    ids=range(9),
)
def test_malformed_body_gets_422_that_quotes_no_text(client, content):
    response = client.post("/v1/extract", content=content, headers=JSON_HEADERS)
    assert response.status_code == 422
    assert '{"texts": [...]}' in response.json()["detail"]
    assert "张某" not in response.text


def test_form_post_gets_422_that_names_the_content_type(client):
    headers = {"Content-Type": "text/plain"}
    response = client.post("/v1/extract", content=b'{"texts": []}', headers=headers)
    assert response.status_code == 422
    assert "application/json" in response.text


@pytest.mark.parametrize(
    ("texts", "limit"),
    [(["a" * 5000], "5,000 bytes"), (["a" * 51] * 2, "100 characters"), ([""] * 6, "5 texts")],
    ids=["bytes", "characters", "texts"],
)
@pytest.mark.parametrize("is_chunked", [False, True])
def test_oversized_request_gets_413_that_names_the_limit(client, texts, limit, is_chunked):
    body = json.dumps({"texts": texts}).encode()
    content = iter([body]) if is_chunked else body
    response = client.post("/v1/extract", content=content, headers=JSON_HEADERS)
    assert response.status_code == 413
    assert limit in response.text


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1:8000", 200), ("[::1]:8000", 200), ("localhost.invalid", 400), ("", 400)],
)
def test_host_header_must_be_loopback(client, host, status):
    assert client.get("/health", headers={"Host": host}).status_code == status


def test_health_and_openapi_describe_the_server(client):
    assert client.get("/health").json() == {"status": "ok", "version": __version__}
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/v1/extract", "/health"}
    operation = paths["/v1/extract"]["post"]
    assert operation["requestBody"]["content"]["application/json"]["schema"]["required"] == [
        "texts"
    ]
    assert {"200", "413", "422", "503"} <= set(operation["responses"])
    assert client.get("/docs").status_code == 404  # it would load scripts from a CDN


@pytest.mark.parametrize("path", ["/v1/extract", "/viewer-data"])
def test_token_is_required_wherever_a_text_is_accepted(stub_nlp, path):
    with TestClient(create_app(stub_nlp, token="s3cret", allowed_hosts=["*"])) as client:
        statuses = [
            client.post(path, json={"texts": ["a"]}, headers={"Authorization": value}).status_code
            for value in ("", "Bearer", "Bearer s3cre", "Basic s3cret", "Bearer s3cret")
        ]
        assert statuses == [401, 401, 401, 401, 200]
        assert client.get("/health").status_code == 200
        assert "s3cret" not in client.get("/").text


def test_word_tokenizer_does_not_grow_the_vocabulary():
    nlp = build_stub_pipeline("xx")
    with TestClient(create_app(nlp), "http://localhost") as client:
        string_count = len(nlp.vocab.strings)
        texts = [f"word{index}" for index in range(50)]
        assert client.post("/v1/extract", json={"texts": texts}).status_code == 200
        assert len(nlp.vocab.strings) == string_count


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.invalid"])
@pytest.mark.parametrize("token", ["", " "])
def test_non_loopback_address_without_a_token_is_refused(cmrel, monkeypatch, host, token):
    monkeypatch.setenv(TOKEN_VARIABLE, token)
    monkeypatch.setattr(socket, "create_server", Mock(side_effect=AssertionError))
    assert TOKEN_VARIABLE in cmrel("serve", "model", "--host", host, fails=True).err


def test_port_in_use_is_reported_before_the_model_is_loaded(cmrel):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert str(port) in cmrel("serve", "absent", "--port", port, fails=True).err


def test_pipeline_that_requires_entities_is_refused():
    nlp = build_stub_pipeline()
    nlp.add_pipe("merge_entities")  # it declares doc.ents as a requirement
    with pytest.raises(InputError, match="doc.ents"):
        run_server(lambda: nlp, port=0)
