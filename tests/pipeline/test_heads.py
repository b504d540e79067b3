"""The suite that every head passes."""

import copy
import math
import pickle
from functools import cache

import pytest
import spacy
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.pipeline.extractor.targets import get_training_windows
from spacy_cmrel.tokens.examples import make_examples
from tests.examples import CORPUS, TYPES, build_tiny_overrides, get_mentions, get_text_keys

NESTED = "肺癌好发于左肺上叶。"
load_cached = cache(spacy.load)


@pytest.fixture(params=["quick", "paper", "casrel", "tplinker"])
def config(request):
    return request.param


@pytest.fixture
def nlp(trained, config):
    return load_cached(trained(config))


def test_overfits_training_corpus(nlp, config):
    for text, triplets in CORPUS.items():
        if text == NESTED and config in ("paper", "casrel"):
            triplets = triplets[:1]  # a start takes only its nearest end
        doc = nlp(text)
        assert get_text_keys(doc) == sorted(triplets)
        for triplet in doc._.triplets:
            assert (triplet.subject.label, triplet.object.label) == (
                "疾病",
                TYPES[triplet.predicate],
            )
            assert 0 < triplet.score <= 1


def test_batched_equals_single_in_any_order(nlp):
    texts = [*CORPUS, "", "".join(CORPUS)]
    single = [nlp(text) for text in texts]
    for step in (1, -1):
        for doc, single_doc in zip(
            nlp.pipe(texts[::step], batch_size=5), single[::step], strict=True
        ):
            assert get_mentions(doc) == get_mentions(single_doc)
            scores = [t.score for t in single_doc._.triplets]
            assert [t.score for t in doc._.triplets] == pytest.approx(scores, abs=1e-3)


def test_survives_saving_and_pickling(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    rebuilt = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for other in (spacy.load(tmp_path), rebuilt, pickle.loads(pickle.dumps(nlp))):
        assert [other(text)._.triplets for text in CORPUS] == [
            nlp(text)._.triplets for text in CORPUS
        ]


def test_texts_without_content_have_no_triplets(nlp):
    texts = ["", " \n\u3000", "。，！？", "\u200b", " " * 5000]
    for doc in (*map(nlp, texts), *nlp.pipe(texts), *list(nlp.pipe([NESTED, *texts]))[1:]):
        assert (doc._.triplets, doc._.entities, list(doc.spans["cmrel"])) == ((), (), [])


def test_batch_without_triplets_has_a_finite_loss(nlp, corpus):
    nlp = copy.deepcopy(nlp)
    negatives = [record for record in read_corpus(corpus) if not record.triplets] * 3
    losses = nlp.update(list(make_examples(nlp, negatives, with_ents=False)), sgd=False)
    gradients = [
        p.grad for p in nlp.get_pipe("cmrel").model.network.parameters() if p.grad is not None
    ]
    assert 0 < losses["cmrel"] < math.inf
    assert gradients and all(gradient.isfinite().all() for gradient in gradients)


class SingleDeviceMode(TorchDispatchMode):
    """Fails on an operation that mixes devices, which the meta device often accepts."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        tensors = [
            x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor) and x.dim()
        ]
        assert len({tensor.device for tensor in tensors}) <= 1, function
        return function(*args, **(kwargs or {}))


def test_training_makes_every_tensor_on_the_models_device(nlp, corpus):
    pipe = copy.deepcopy(nlp).get_pipe("cmrel")
    pipe.to_device("meta")
    windows = [
        w
        for example in make_examples(nlp, read_corpus(corpus), with_ents=False)
        for w in get_training_windows(example.reference, pipe.schema, size=99, max_width=48)
    ]
    with SingleDeviceMode():
        texts, targets = zip(*windows, strict=True)
        loss = pipe.model.decoder.compute_loss(pipe.model.encoder.encode(texts), targets)
        loss.backward()
    assert loss.is_meta


def test_decoding_makes_no_tensor_on_the_default_device(nlp):
    """Decoding needs values, so here the model stays on the CPU and the default device is meta."""
    expected = [doc._.triplets for doc in nlp.pipe(CORPUS)]
    with torch.device("meta"), SingleDeviceMode():
        assert [doc._.triplets for doc in nlp.pipe(CORPUS)] == expected


@pytest.mark.parametrize("base", ["quick", "paper"])
@pytest.mark.parametrize(
    ("setting", "parts"),
    [
        ("--vars.cln=false", {"TalkingHeadsAttention": 48}),
        ("--vars.attention=none", {"ConditionalLayerNorm": None}),
        ("--vars.attention=multi_head", {"ConditionalLayerNorm": None, "MultiHeadAttention": 48}),
        ("--vars.heads=12", {"ConditionalLayerNorm": None, "TalkingHeadsAttention": 12}),
    ],
)
def test_ablations_need_only_the_config(cmrel, encoder, corpus, tmp_path, base, setting, parts):
    data = ("--train", corpus, "--dev", corpus, "--output", tmp_path)
    cmrel(
        "train", base, *data, *build_tiny_overrides(encoder, epochs=1), "--vars.heads=48", setting
    )
    modules = spacy.load(tmp_path / "model-best").get_pipe("cmrel").model.decoder.modules()
    head_counts = {type(module).__name__: getattr(module, "head_count", None) for module in modules}
    assert {
        name: n
        for name, n in head_counts.items()
        if name.endswith(("ConditionalLayerNorm", "Attention"))
    } == parts


@pytest.mark.parametrize("threshold", [0.0, 0.05, 0.3, 0.7, 0.99])
def test_pruning_by_the_threshold_does_not_change_the_output(nlp, threshold, monkeypatch):
    pipe, halves = nlp.get_pipe("cmrel"), [(text[:4], text[4:]) for text in CORPUS]
    texts = [f"{start}{end}{other}" for start, end in halves for _, other in halves]
    monkeypatch.setattr(pipe, "threshold_override", threshold)
    monkeypatch.setitem(pipe.cfg, "calibration", [0.6, 0.4])
    docs = list(map(nlp.make_doc, texts))
    pipe.set_annotations(docs, pipe.predict_candidates(docs))
    assert any(map(get_mentions, docs)) or threshold > 0.9
    pruned = pipe.pipe(map(nlp.make_doc, texts))
    assert list(map(get_mentions, pruned)) == list(map(get_mentions, docs))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_gives_the_triplets_of_float32(nlp, dtype, monkeypatch):
    """Triplets are compared by strings, since rounding breaks ties between equal mentions."""
    expected, dtypes = list(map(get_text_keys, nlp.pipe(CORPUS))), set()
    monkeypatch.setattr("spacy_cmrel.ml.model.get_inference_dtype", lambda *arguments: dtype)
    pipe = nlp.get_pipe("cmrel")
    projection = pipe.model.decoder.entities.project
    with projection.register_forward_hook(lambda _, inputs, output: dtypes.add(output.dtype)):
        assert list(map(get_text_keys, nlp.pipe(CORPUS))) == expected
        assert dtypes == {dtype}
        monkeypatch.setattr(pipe, "half_precision", False)
        nlp(NESTED)
        assert dtypes == {dtype, torch.float32}
