"""Downloading encoders from a hub on the loopback interface."""

import hashlib
import json

import pytest

from tests.loopback import Response, serve
from tests.ml.encoders import build_transformer, write_encoder, write_pickled_encoder

pytestmark = pytest.mark.slow

COMMIT = "c0" * 20
# huggingface_hub reads HF_ENDPOINT when it is imported, so the client is a process of its own.
CLIENT = """
import json, os, sys, threading
import huggingface_hub
from spacy_cmrel.errors import InputError
from spacy_cmrel.ml.pretrained import checkpoint
from spacy_cmrel.ml.pretrained.loading import load_encoder

def load(name):
    try:
        transformer, _ = load_encoder(name)
    except InputError as error:
        return str(error)
    checksum = sum(weight.sum().item() for weight in transformer.parameters())
    return {"checksum": checksum, "name": transformer.config.name_or_path}

pinned_digest, *names = sys.argv[1:]
checkpoint.TRUSTED_CHECKPOINTS[pinned_digest] = "stand-in"
environment = dict(os.environ)
results = {name: load(f"test/{name}") for name in names}
results["unchanged"] = [environment == os.environ, not huggingface_hub.constants.HF_HUB_DISABLE_XET]
results["threads"] = [thread.name for thread in threading.enumerate()]

os.environ["ALL_PROXY"] = os.environ["HF_ENDPOINT"].replace("http://", "socks://user:secret@")
huggingface_hub.close_session()
results["proxy"] = load("test/uncached")
del os.environ["ALL_PROXY"]

huggingface_hub.constants.HF_HUB_OFFLINE = True
results["offline"] = {name: load(f"test/{name}") for name in ("pinned", "sharded", "uncached")}
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def reference():
    return build_transformer()


@pytest.fixture(scope="module")
def results(reference, python, tmp_path_factory):
    """What the client got for each repository, and under `requests` the paths that it requested."""
    root = tmp_path_factory.mktemp("hub")
    write_encoder(root / "safetensors", reference)
    write_encoder(root / "sharded", reference, max_shard_size="8KB")
    write_encoder(root / "forbidden", reference)
    write_pickled_encoder(root / "zipped", reference, legacy=False)
    write_pickled_encoder(root / "unpinned", build_transformer(num_hidden_layers=1), legacy=True)
    pinned = write_pickled_encoder(root / "pinned", reference, legacy=True)
    names, requests = [path.name for path in root.iterdir()], []

    def respond(url_path):
        requests.append(url_path)
        name, filename = url_path.split("/")[2], url_path.rpartition("/")[2]
        if name not in names:
            return Response(404, headers={"X-Error-Code": "RepoNotFound"})
        headers = {"X-Repo-Commit": COMMIT}
        if not (root / name / filename).is_file():
            return Response(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        if (name, filename) == ("forbidden", "model.safetensors"):
            return Response(403)
        body = (root / name / filename).read_bytes()
        digest = hashlib.sha256(body).hexdigest()
        headers |= {"ETag": digest, "X-Xet-Hash": digest, "X-Xet-Refresh-Route": f"{url}/xet/token"}
        return Response(200, body, headers)

    with serve(respond) as url:
        environment = {
            "HF_ENDPOINT": url,
            "HF_HOME": str(root / "home"),
            "HF_HUB_CACHE": str(root / "home/hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "0",
            "HF_HUB_ETAG_TIMEOUT": "30",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        digest = hashlib.sha256(pinned.read_bytes()).hexdigest()
        output = python("-c", CLIENT, digest, *names, "absent", env=environment).out
    return json.loads(output) | {"requests": requests}


@pytest.mark.parametrize("name", ["safetensors", "sharded", "zipped", "pinned"])
def test_weights_are_downloaded_and_the_cache_path_is_not_stored(results, reference, name):
    checksum = sum(weight.sum().item() for weight in reference.parameters())
    assert results[name] == {"checksum": pytest.approx(checksum), "name": f"test/{name}"}


def test_unpinned_legacy_checkpoint_is_refused_with_the_conversion_command(results):
    assert "cmrel save-encoder test/unpinned encoder --allow-pickle" in results["unpinned"]


def test_neither_xet_nor_the_conversion_service_is_called(results):
    assert [path for path in results["requests"] if "/resolve/" not in path] == []
    assert "Thread-auto_conversion" not in results["threads"]


def test_environment_and_hub_settings_are_unchanged(results):
    assert results["unchanged"] == [True, True]


def test_cached_encoder_loads_offline(results):
    for name in ("pinned", "sharded"):
        assert results["offline"][name] == results[name]
    assert "HF_HUB_OFFLINE" in results["offline"]["uncached"]


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "404"), ("forbidden", "403"), ("proxy", "socks://127.0.0.1")]
)
def test_download_error_gives_its_cause_and_no_password(results, name, cause):
    first_line, advice = results[name].splitlines()
    assert cause in first_line.partition(": ")[2]
    assert "secret" not in first_line
    assert "HF_ENDPOINT" in advice
