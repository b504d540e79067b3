"""`cmrel optimize`, and the pipelines that it writes."""

import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
import spacy
import torch
from onnx import TensorProto, load_from_string

from spacy_cmrel.errors import InputError
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.ml.int8 import bert_layers, quantize
from spacy_cmrel.ml.int8.builder import quantize_weight
from spacy_cmrel.ml.int8.onnx_module import OnnxModule
from spacy_cmrel.tokens.examples import make_examples
from tests.examples import CORPUS, ROOT, get_mentions, get_text_keys, parse_jsonl

TEXTS = [*CORPUS, "", "。", "肺", "咳" * 700]
pytestmark = pytest.mark.slow  # exporting a graph takes seconds


@pytest.fixture(scope="module")
def model(released):
    return released("quick")


@pytest.fixture(scope="module")
def optimized(cmrel, released, corpus):
    """Return a function from a config's name to the directory of its pipeline's int8 form."""

    @cache
    def optimize_pipeline(config):
        output = released(config).with_name("model-fast")
        cmrel("optimize", released(config), output, "--texts", corpus)
        return output

    return optimize_pipeline


@pytest.fixture(scope="module")
def quantized_nlp(optimized):
    return spacy.load(optimized("quick"))


@pytest.mark.parametrize("config", ["quick", "paper", "casrel", "tplinker"])
def test_every_head_returns_the_triplets_of_its_source(released, optimized, config):
    source, quantized_nlp = spacy.load(released(config)), spacy.load(optimized(config))
    for expected_doc, actual_doc in zip(
        source.pipe(CORPUS), quantized_nlp.pipe(CORPUS), strict=True
    ):
        assert get_text_keys(actual_doc) == get_text_keys(expected_doc)
        scores = [t.score for t in expected_doc._.triplets]
        assert [t.score for t in actual_doc._.triplets] == pytest.approx(scores, abs=0.1)
    assert len(list(quantized_nlp.pipe(TEXTS))) == len(TEXTS)
    graphs = [
        m
        for m in quantized_nlp.get_pipe("cmrel").model.network.modules()
        if isinstance(m, OnnxModule)
    ]
    assert len(graphs) == (2 if config in ("quick", "paper") else 1)
    for graph in graphs:
        assert TensorProto.INT8 in {
            t.data_type for t in load_from_string(graph.onnx).graph.initializer
        }


def test_result_does_not_depend_on_the_batch(quantized_nlp):
    for doc, unbatched_doc in zip(
        quantized_nlp.pipe(TEXTS), map(quantized_nlp, TEXTS), strict=True
    ):
        assert get_mentions(doc) == get_mentions(unbatched_doc)
        scores = [t.score for t in unbatched_doc._.triplets]
        assert [t.score for t in doc._.triplets] == pytest.approx(scores, abs=0.01)


def test_parallel_batches_preserve_the_results_and_the_thread_count(quantized_nlp):
    texts = [*CORPUS] * 25
    expected = list(map(get_mentions, quantized_nlp.pipe(texts)))
    torch.set_num_threads(2)
    try:
        assert list(map(get_mentions, quantized_nlp.pipe(texts))) == expected
        with ThreadPoolExecutor() as pool:
            assert torch.get_num_threads() == pool.submit(torch.get_num_threads).result() == 2
    finally:
        torch.set_num_threads(1)


def test_survives_saving_pickling_and_sourcing(quantized_nlp, tmp_path):
    expected = [quantized_nlp(text)._.triplets for text in CORPUS]
    quantized_nlp.to_disk(tmp_path)
    rebuilt = spacy.util.load_model_from_config(quantized_nlp.config).from_bytes(
        quantized_nlp.to_bytes()
    )
    host = spacy.blank("zh")
    host.add_pipe("cmrel", source=quantized_nlp)
    for other in (spacy.load(tmp_path), rebuilt, pickle.loads(pickle.dumps(quantized_nlp)), host):
        assert [other(text)._.triplets for text in CORPUS] == expected


def test_threshold_can_be_overridden_at_load(optimized):
    strict = spacy.load(optimized("quick"), config={"components.cmrel.threshold": 1.0})
    assert strict.get_pipe("cmrel").threshold == 1.0


@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_multiprocessing_disables_telemetry(python, optimized, tmp_path, method):
    """ONNX Runtime makes a device id in the home directory when its telemetry is on."""
    script = f"""
import os
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
import multiprocessing, spacy, torch
multiprocessing.set_start_method({method!r})
torch.set_num_threads(2)
nlp, texts = spacy.load({str(optimized("quick"))!a}), {list(CORPUS)!a}
for n_process in (1, 2):
    print(sum(len(doc._.triplets) for doc in nlp.pipe(texts, n_process=n_process, batch_size=3)))
print(os.environ["ORT_DISABLE_TELEMETRY"])
"""
    triplets = str(sum(map(len, CORPUS.values())))
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert python("-c", script, env=home).out.split() == [triplets, triplets, "1"]
    assert not [path for path in tmp_path.rglob("*") if "onnxruntime" in str(path)]


def test_extract_and_evaluate_accept_an_optimized_pipeline(cmrel, optimized, corpus, tmp_path):
    records = parse_jsonl(cmrel("extract", optimized("quick"), corpus).out)
    assert [len(record["triplets"]) for record in records] == list(map(len, CORPUS.values()))
    cmrel("evaluate", corpus, "--model", optimized("quick"), "--output", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text("utf-8"))["cmrel_f"] == 1


def test_saved_files_contain_no_path_of_the_code_or_the_corpus(optimized, corpus):
    saved = b"".join(path.read_bytes() for path in optimized("quick").rglob("*") if path.is_file())
    for path in (ROOT / "spacy_cmrel", sys.prefix, corpus.parent.parent):
        assert str(path).encode() not in saved


def test_loading_into_a_pipeline_that_has_run_replaces_its_encoder(optimized, quantized_nlp):
    nlp = spacy.load(optimized("quick"))
    pipe, other = nlp.get_pipe("cmrel"), spacy.load(optimized("paper")).get_pipe("cmrel")
    pipe.model.encoder.from_bytes(other.model.encoder.to_bytes())
    expected = [doc._.triplets for doc in quantized_nlp.pipe(CORPUS)]
    assert [doc._.triplets for doc in nlp.pipe(CORPUS)] != expected
    nlp.from_disk(optimized("quick"))
    assert [doc._.triplets for doc in nlp.pipe(CORPUS)] == expected


@pytest.mark.parametrize("damaged_module", [bert_layers, quantize], ids=["encoder", "head"])
def test_model_that_disagrees_with_its_source_is_not_written(
    cmrel, model, corpus, tmp_path, monkeypatch, damaged_module
):
    monkeypatch.setattr(damaged_module, "quantize_weight", lambda w: quantize_weight(-999 * w))
    assert (
        "differs too much"
        in cmrel("optimize", model, tmp_path / "out", "--texts", corpus, fails=True).err
    )
    assert not list(tmp_path.iterdir())


def test_only_an_optimized_pipeline_is_overwritten(cmrel, model, optimized, tmp_path):
    (tmp_path / "notes.txt").write_text("。", "utf-8")
    for out in (model, model.parent, tmp_path, tmp_path / "notes.txt"):
        assert "another path" in cmrel("optimize", model, out, fails=True).err
    assert "among the inputs" in cmrel("optimize", *[optimized("quick")] * 2, fails=True).err
    blank = ("--texts", tmp_path / "notes.txt")
    assert "no text" in cmrel("optimize", model, tmp_path / "out", *blank, fails=True).err
    assert "Agreement" in cmrel("optimize", model, optimized("quick")).err
    text = next(iter(CORPUS))
    assert get_text_keys(spacy.load(optimized("quick"))(text)) == sorted(CORPUS[text])


def test_cannot_be_trained_or_optimized_again(cmrel, optimized, quantized_nlp, corpus, tmp_path):
    directory, data = optimized("quick"), ("--train", corpus, "--output", tmp_path / "out")
    for command in (
        ("optimize", directory, tmp_path / "out"),
        ("train", "quick", "--init", directory, *data),
        ("distill", directory, "--texts", corpus, *data),
    ):
        assert "is optimized" in cmrel(*command, fails=True).err
    with pytest.raises(InputError, match="cannot be trained"):
        quantized_nlp.update(
            list(make_examples(quantized_nlp, read_corpus(corpus), with_ents=False))
        )
