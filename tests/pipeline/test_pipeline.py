"""The component and its extensions, used as spaCy's users use them."""

import gc
import json
import pickle
import shutil
import sys

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_cmrel import Entity, Triplet
from tests.examples import (
    CORPUS,
    ROOT,
    build_cmeie_rows,
    build_tiny_overrides,
    get_mentions,
    get_text_keys,
    write_jsonl,
)

TEXT = "肺炎可见发热和咳嗽。"
PNEUMONIA, FEVER = Entity("肺炎", "疾病", 0, 2), Entity("发热", "症状", 4, 6)


def test_triplets_entities_and_spans_agree(nlp):
    doc = nlp(TEXT)
    assert doc._.entities == (PNEUMONIA, FEVER, Entity("咳嗽", "症状", 7, 9))
    assert [t.object for t in doc._.triplets] == list(doc._.entities[1:])
    assert [(s.text, s.label_) for s in doc.spans["cmrel"]] == [
        (e.text, e.label) for e in doc._.entities
    ]


def test_threshold_is_tuned_and_can_be_overridden_at_load(trained):
    model = trained("casrel")  # whose scores stay short of 1
    nlp = spacy.load(model)
    assert nlp.config["components"]["cmrel"]["threshold"] is None
    assert nlp.get_pipe("cmrel").threshold != 0.5
    lowest = min(t.score for text in CORPUS for t in nlp(text)._.triplets)
    strict = spacy.load(model, config={"components.cmrel.threshold": lowest + 1e-5})
    counts = [sum(len(pipeline(text)._.triplets) for text in CORPUS) for pipeline in (strict, nlp)]
    assert counts[0] < counts[1]


def test_entities_stay_when_their_triplets_fall_below_the_threshold(model):
    nlp = spacy.load(model)
    nlp.get_pipe("cmrel").threshold_override = 1.1
    assert nlp(TEXT)._.triplets == ()
    assert FEVER in nlp(TEXT)._.entities


def test_filtering_the_triplets_keeps_the_entities(nlp):
    doc = nlp(TEXT)
    doc._.triplets = doc._.triplets[:1]
    assert len(doc._.entities) == len(doc.spans["cmrel"]) == 3


def test_evaluating_never_tunes_the_threshold(nlp):
    before, gold = nlp.get_pipe("cmrel").threshold, nlp.make_doc(TEXT)
    gold._.triplets = [Triplet(PNEUMONIA, "临床表现", FEVER)]
    scores = nlp.evaluate([Example(nlp.make_doc(TEXT), gold)])
    assert (scores["cmrel_p"], scores["cmrel_r"]) == (0.5, 1)
    assert scores["cmrel_mention_f"] == pytest.approx(2 / 3)
    assert nlp.get_pipe("cmrel").threshold == before


def test_triplets_survive_every_way_of_saving_a_doc(nlp):
    doc = nlp(TEXT)
    stored = DocBin(docs=[doc], store_user_data=True).to_bytes()
    copies = [
        *DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab),
        Doc(nlp.vocab).from_bytes(doc.to_bytes()),
        Doc(nlp.vocab).from_json(json.loads(json.dumps(doc.to_json(underscore=["cmrel_data"])))),
        pickle.loads(pickle.dumps(doc)),
        doc.copy(),
    ]
    assert len(doc._.triplets) == 2
    assert {(copy._.triplets, copy._.entities) for copy in copies} == {
        (doc._.triplets, doc._.entities)
    }


def test_doc_slice_never_has_invalid_offsets(nlp):
    assert nlp(TEXT)[2:].as_doc(copy_user_data=True)._.entities == ()


def test_assigning_checks_offsets_and_stores_plain_values():
    doc = spacy.blank("zh")(TEXT)
    assert doc._.triplets == doc._.entities == ()
    negated = Entity("发热", "症状", np.int64(4), np.int64(6), assertion="negated")
    doc._.triplets = [Triplet(PNEUMONIA, "临床表现", negated, score=np.float32(0.5))]
    (triplet,) = Doc(doc.vocab).from_bytes(doc.to_bytes())._.triplets
    assert (triplet.assertion, triplet.score, type(triplet.score)) == ("negated", 0.5, float)
    with pytest.raises(ValueError, match="not '发热'"):
        doc._.entities = [Entity("发热", "症状", 3, 5)]


def test_another_tokenizer_gives_the_same_triplets(nlp, words):
    other = spacy.load(words, exclude=["tagger"])
    other.add_pipe("cmrel", source=nlp)
    assert [get_mentions(other(text)) for text in CORPUS] == [
        get_mentions(nlp(text)) for text in CORPUS
    ]
    doc = other(Doc(other.vocab, words=["贫血", "宜服", "维生素B12片", "。"], spaces=[False] * 4))
    assert doc._.triplets[0].object.text == "维生素B12"
    assert doc.spans["cmrel"][-1].text == "维生素B12片"


def test_memory_does_not_grow_with_the_number_of_texts(lookup):
    def count_allocations(numbers):
        assert all(doc._.triplets for doc in lookup.pipe(f"肺炎{n}发热" for n in numbers))
        gc.collect()
        return sys.getallocatedblocks(), len(lookup.vocab.strings)

    before, after = count_allocations(range(1000)), count_allocations(range(1000, 6000))
    assert after[0] - before[0] < 1000
    assert after[1] == before[1]


def test_trains_in_a_custom_loop(encoder):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("zh")
    nlp.add_pipe("cmrel", config={"model": {"encoder": {"name": str(encoder)}}})
    with pytest.raises(ValueError, match="not trained"):
        nlp(TEXT)
    with pytest.raises(ValueError, match="No training example has a triplet"):
        nlp.initialize(lambda: [Example(nlp.make_doc(TEXT), nlp.make_doc(TEXT))])
    gold = nlp.make_doc(TEXT)
    gold._.triplets = [Triplet(PNEUMONIA, "临床表现", FEVER)]
    examples = [Example(nlp.make_doc(TEXT), gold)]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(100):
        nlp.update(examples, sgd=optimizer)
    assert get_mentions(nlp(TEXT)) == get_mentions(gold)


def test_loads_alone_in_a_new_process_and_runs_in_several(cmrel, python, encoder, corpus, tmp_path):
    deleted_encoder = shutil.copytree(encoder, tmp_path / "encoder")
    cmrel(
        "train",
        "quick",
        "--train",
        corpus,
        "--dev",
        corpus,
        "--output",
        tmp_path,
        *build_tiny_overrides(deleted_encoder, 60),
    )
    shutil.rmtree(deleted_encoder)
    script = f"""
import json, spacy
nlp, texts = spacy.load({str(tmp_path / "model-best")!r}), {list(CORPUS)!a} * 20
for n in (1, 2):
    docs = nlp.pipe(texts, n_process=n, batch_size=50)
    print(json.dumps([[t.object.text for t in doc._.triplets] for doc in docs]))
"""
    result = python("-c", script, env={"HF_HOME": str(tmp_path / "empty"), "OMP_NUM_THREADS": "2"})
    single_process, multiprocess = map(json.loads, result.out.splitlines())
    assert single_process == multiprocess
    assert single_process[0] == ["发热", "咳嗽"]


@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_each_process_takes_one_thread_and_no_shared_memory(python, trained, tmp_path, method):
    (script := tmp_path / "script.py").write_text(f"""
import multiprocessing, spacy, torch

@spacy.Language.component("threads")
def threads(doc):
    doc.user_data["threads"] = torch.get_num_threads()
    return doc

if __name__ == "__main__":
    multiprocessing.set_start_method({method!r})
    torch.set_num_threads(2)
    nlp = spacy.load({str(trained("quick"))!a})
    nlp.add_pipe("threads")
    for n in (1, 2):
        docs = list(nlp.pipe([{TEXT!a}] * 4, n_process=n, batch_size=1))
        print(*{{(doc.user_data["threads"], len(doc._.triplets)) for doc in docs}})
    print(any(weight.is_shared() for weight in nlp.get_pipe("cmrel").model.network.parameters()))
""")
    result, triplets = python(script, env={"OMP_NUM_THREADS": "2"}), len(CORPUS[TEXT])
    assert result.out.splitlines() == [f"(2, {triplets})", f"(1, {triplets})", "False"]


def test_spacys_own_commands_work(cmrel, encoder, tmp_path, capsys):
    from spacy.cli import app

    def run_command(*args):
        assert not app(list(map(str, args)), standalone_mode=False)

    data = tmp_path / "data.spacy"
    cmrel("convert", write_jsonl(tmp_path / "data.jsonl", build_cmeie_rows()), data)
    paths = ("--paths.train", data, "--paths.dev", data)
    for config in (ROOT / "configs").glob("*.cfg"):
        run_command("debug", "config", config, *paths)
    settings = (*build_tiny_overrides(encoder, 41), "--training.eval_frequency", 20)
    run_command("train", ROOT / "configs/quick.cfg", "--output", tmp_path, *paths, *settings)
    run_command("evaluate", tmp_path / "model-best", data, "--output", tmp_path / "scores.json")
    run_command("package", tmp_path / "model-best", tmp_path, "--name", "plain", "--build", "none")
    assert json.loads((tmp_path / "scores.json").read_text("utf-8"))["cmrel_f"] == 1
    (meta,) = tmp_path.glob("zh_plain-*/meta.json")
    assert any("cmrel" in line for line in json.loads(meta.read_text("utf-8"))["requirements"])
    nlp = spacy.load(tmp_path / "model-best")
    assert get_text_keys(nlp(TEXT)) == sorted(CORPUS[TEXT])
    assert nlp.get_pipe("cmrel").threshold != 0.5
