"""Corpora with only entities, and several sources that each annotate their own labels."""

import json

import pytest
import spacy
import torch

from spacy_cmrel.layers.decoder import Decoder
from spacy_cmrel.layers.heads import DecoderConfig, build_casrel, build_span_cascade, build_tplinker
from spacy_cmrel.layers.types import EncoderOutput, IgnoredOutputs, WindowTargets
from tests.examples import build_cmeie_rows, build_tiny_overrides, get_text_keys, write_jsonl

TEXT = "肺炎可见发热，痛风宜用别嘌醇。"


def build_entity_row(text, *entities):
    annotations = [
        {"text": name, "label": label, "start_char": start, "end_char": start + len(name)}
        for name, label, start in entities
    ]
    return {"text": text, "entities": annotations}


@pytest.fixture
def train(cmrel, encoder, tmp_path):
    def run(config, sources, *arguments):
        paths = [write_jsonl(tmp_path / f"{i}.jsonl", rows) for i, rows in enumerate(sources)]
        corpora = [f"--{option}={path}" for path in paths for option in ("train", "dev")]
        overrides = (*build_tiny_overrides(encoder, 60), "--vars.heads=4", *arguments)
        cmrel("train", config, *corpora, "--output", tmp_path / "output", *overrides)
        return spacy.load(tmp_path / "output/model-best")

    return run


@pytest.mark.slow
def test_corpus_with_only_entities_trains_and_is_scored_by_offsets(train, cmrel, tmp_path):
    """The first 肺 is inside a disease, and must not be returned for the second one's score."""
    entities = [("肺炎", "疾病和诊断", 0), ("肺", "解剖部位", 6)]
    nlp = train("clinical", [[build_entity_row("肺炎好发于左肺。", *entities)]])
    doc = nlp("肺炎好发于左肺。")
    assert [(e.text, e.label, e.start_char) for e in doc._.entities] == [
        ("肺炎", "疾病", 0),
        ("肺", "部位", 6),
    ]
    assert doc._.triplets == ()
    state = json.loads((tmp_path / "output/training.json").read_text("utf-8"))
    assert (state["best_score"] > 0, state["best"]["cmrel_f"]) == (True, None)
    cmrel(
        "evaluate",
        tmp_path / "0.jsonl",
        "--model",
        tmp_path / "output",
        "--output",
        tmp_path / "scores.json",
    )
    assert json.loads((tmp_path / "scores.json").read_text("utf-8"))["cmrel_entity_f"] == 1
    strict = spacy.load(
        tmp_path / "output/model-best", config={"components.cmrel.entity_threshold": 1}
    )
    assert strict(doc.text)._.entities == ()


@pytest.mark.slow
def test_annotation_of_one_source_is_no_negative_in_another(train):
    """Each source has the same text, and annotates only its own part of it."""
    symptom, drug = ("肺炎", "临床表现", "发热"), ("痛风", "药物治疗", "别嘌醇")
    sources = [build_cmeie_rows({TEXT: [triplet]}) for triplet in (symptom, drug)]
    sources[1][0]["spo_list"][0]["subject_type"] = "适应证"
    nlp = train(
        "quick",
        [sources[0] * 8, sources[1], [build_entity_row(TEXT, ("可见", "动词", 2))]],
        "--vars.no_fact_share=0",
    )
    (raw,) = nlp.get_pipe("cmrel").predict([nlp.make_doc(TEXT)])
    assert {t.text_key for t in raw.triplets if t.score > 0.8} == {symptom, drug}
    doc = nlp(TEXT)
    assert get_text_keys(doc) == sorted([symptom, drug])
    assert "可见" in [entity.text for entity in doc._.entities]
    assert nlp.meta["performance"]["cmrel_f"] == 1


@pytest.mark.parametrize(
    "build_head",
    [
        build_casrel,
        build_tplinker,
        lambda config: build_span_cascade(config, cln=True, attention="none", head_count=1),
    ],
)
def test_source_without_predicates_trains_only_its_entity_labels(build_head):
    torch.manual_seed(0)
    config, mask = DecoderConfig(8, 2, 2, 3), torch.ones(1, 4, dtype=torch.bool)
    decoder = Decoder(build_head(config), config, joint_entities=True)
    batch = EncoderOutput(["abcd"], torch.randn(1, 4, 8), mask, mask, torch.randn(4, 8))
    ignored = IgnoredOutputs(labels=(1,), predicates=(0, 1))
    decoder.compute_loss(batch, [WindowTargets(4, [], [], ignored)]).backward()
    assert not any(p.grad.any() for p in decoder.head.parameters() if p.grad is not None)
    assert decoder.entities.bias.grad[-4:].bool().tolist() == [True, False, True, False]
