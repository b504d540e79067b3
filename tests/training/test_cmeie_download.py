"""Downloading CMeIE from a server on the loopback interface, and unpacking users' archives."""

import hashlib
import zipfile

import pytest

from spacy_cmrel.errors import InputError
from spacy_cmrel.training.workflows import cmeie
from tests.loopback import Response, serve
from tests.training.cmeie_archives import build_zip, register_official_files

TRAIN, DEV = '{"text": "肺炎"}\n', '{"text": "流感"}\n'
OFFICIAL = {"CMeIE/CMeIE_train.json": TRAIN, "CMeIE/CMeIE_dev.json": DEV}
SECOND_RELEASE = {"CMeIE-V2/CMeIE-V2_train.jsonl": "{}", "CMeIE-V2/CMeIE-V2_dev.jsonl": "[]"}


@pytest.fixture
def requests():
    return []


@pytest.fixture
def fetch(tmp_path, monkeypatch, requests):
    """Return a function that fetches from a server with one response, and reads the output."""
    register_official_files(monkeypatch, train=TRAIN, dev=DEV)

    def fetch_splits(response=None, **options):
        def respond(path):
            requests.append(path)
            return response or Response(404)

        with serve(respond) as url:
            cmeie.fetch_cmeie(tmp_path / "CMeIE.zip", tmp_path / "corpus", url=url, **options)
        return [(tmp_path / f"corpus/{s}.jsonl").read_text("utf-8") for s in ("train", "dev")]

    return fetch_splits


def test_archive_is_downloaded_once_and_the_terms_are_logged_each_time(fetch, requests, caplog):
    caplog.set_level("INFO", "spacy_cmrel")
    for _ in range(2):
        assert fetch(Response(200, build_zip(OFFICIAL))) == [TRAIN, DEV]
    assert len(requests) == 1
    assert caplog.text.count("non-commercial") == 2


@pytest.mark.parametrize(
    "content",
    [
        build_zip({"CMeIE_train.json": TRAIN, "CMeIE_dev.json": DEV}, zipfile.ZIP_STORED),
        build_zip({"数据\\CMeIE\\CMeIE_train.jsonl": TRAIN, "数据\\CMeIE\\CMeIE_dev.jsonl": DEV}),
        build_zip({"train_data.json": TRAIN, "val_data.json": DEV}, zipfile.ZIP_LZMA),
        build_zip({"CBLUE/CMeIE.zip": build_zip(OFFICIAL), "__MACOSX/CBLUE/._CMeIE.zip": "\0"}),
        build_zip(OFFICIAL | SECOND_RELEASE),
    ],
    ids=["flat", "windows", "renamed", "nested", "two releases"],
)
def test_users_archive_is_accepted_whatever_its_packing(fetch, requests, tmp_path, content):
    (tmp_path / "CMeIE.zip").write_bytes(content)
    assert fetch() == [TRAIN, DEV]
    assert requests == []


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response(403), "403"),
        (Response(200, b"<html>Log in</html>"), "not a readable zip file"),
        (Response(200, b"PK", {"Content-Length": "10"}), "closed 8 bytes early"),
        (Response(200, b"0" * 2000), "longer than 1000 bytes"),
        (Response(200, build_zip({"CMeIE_train.json": TRAIN})), "no CMeIE_dev.json"),
        (Response(200, build_zip(OFFICIAL | {"CMeIE/CMeIE_train.json": ""})), "train file's MD5"),
        (Response(200, build_zip(OFFICIAL | {"CMeIE/CMeIE_dev.json": ""})), "dev file's MD5"),
    ],
)
def test_failed_download_gives_its_cause_and_leaves_no_file(
    fetch, tmp_path, monkeypatch, response, message
):
    monkeypatch.setattr(cmeie, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match=message):
        fetch(response)
    assert list(tmp_path.iterdir()) == []


def test_another_release_is_accepted_only_with_its_archive_md5(fetch, tmp_path):
    content = build_zip(SECOND_RELEASE)
    (tmp_path / "CMeIE.zip").write_bytes(content)
    md5 = hashlib.md5(content).hexdigest()
    with pytest.raises(InputError, match=f"vars.cmeie_md5 .* {md5}"):
        fetch(archive_md5="0" * 32)
    assert fetch(archive_md5=md5.upper()) == ["{}", "[]"]
