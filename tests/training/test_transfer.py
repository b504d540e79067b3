"""`cmrel train --init` and `cmrel distill`."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
import spacy
import torch
from transformers import AutoModel

from spacy_cmrel.tokens.extensions import get_record
from spacy_cmrel.training import distillation
from tests.examples import (
    CORPUS,
    build_cmeie_rows,
    build_tiny_overrides,
    get_text_keys,
    parse_jsonl,
    write_jsonl,
)

# Its new predicate and type sort before the others, so that every existing output index changes.
EXTENDED_CORPUS = {**CORPUS, "麻疹患者不宜服别嘌醇片。": [("麻疹", "一禁忌", "别嘌醇片")]}
GOLD, UNLABELLED = dict(list(CORPUS.items())[:4]), list(CORPUS)[4:]
ZERO_LEARNING_RATE_ARGS = (
    "--vars.epochs",
    1,
    "--vars.learn_rate",
    0,
    "--training.optimizer.head_rate",
    0,
)
ZERO_LEARNING_RATE_ARGS += ("--training.optimizer.attention_rate", 0)


def build_training_overrides(epochs):
    return [*build_tiny_overrides("", epochs)[4:], "--vars.no_fact_share", 0]


def predict_candidates(directory, predicates):
    nlp = spacy.load(directory)
    records = nlp.get_pipe("cmrel").predict_candidates(map(nlp.make_doc, CORPUS))
    return {
        triplet.text_key: triplet.score
        for record in records
        for triplet in record.triplets
        if triplet.predicate in predicates
    }


@pytest.fixture
def extended_corpus_args(tmp_path):
    path = write_jsonl(tmp_path / "wider.jsonl", build_cmeie_rows(EXTENDED_CORPUS))
    return ("--train", path, "--dev", path, "--output", tmp_path / "out")


@pytest.mark.parametrize("config", ["quick", "paper", "tplinker"])
def test_known_predicates_keep_their_scores_beside_new_ones(
    cmrel, trained, extended_corpus_args, config
):
    cmrel(
        "train", "quick", "--init", trained(config), *extended_corpus_args, *ZERO_LEARNING_RATE_ARGS
    )
    predicates = spacy.load(trained(config)).get_pipe("cmrel").labels
    before, after = (
        predict_candidates(trained(config), predicates),
        predict_candidates(extended_corpus_args[-1] / "model-best", predicates),
    )
    assert before and after == pytest.approx(before, abs=1e-3)


def test_a_new_predicate_is_learned_and_the_source_is_not_needed_after(
    cmrel, model, extended_corpus_args, tmp_path
):
    source = shutil.copytree(model, tmp_path / "source")
    cmrel("train", "quick", "--init", source, *extended_corpus_args, *build_training_overrides(60))
    shutil.rmtree(source)
    nlp = spacy.load(extended_corpus_args[-1] / "model-best")
    assert {text: get_text_keys(nlp(text)) for text in EXTENDED_CORPUS} == {
        t: sorted(triplet) for t, triplet in EXTENDED_CORPUS.items()
    }


def test_invalid_warm_start_is_refused(cmrel, model, extended_corpus_args, tmp_path):
    def get_error_message(*args, config="quick", init=model):
        return cmrel("train", config, "--init", init, *extended_corpus_args, *args, fails=True).err

    assert "neither" in get_error_message(init=tmp_path / "absent")
    assert "vars.heads cannot" in get_error_message("--vars.heads", 2)
    assert "from 1 to 1" in get_error_message("--vars.layers", 2)
    assert "cmrel component" in get_error_message(config="svm")
    shutil.copytree(model, extended_corpus_args[-1] / "model-best")
    assert "start from" in get_error_message("--overwrite", init=extended_corpus_args[-1])


def test_resuming_with_another_init_is_refused(cmrel, trained, extended_corpus_args):
    cmrel(
        "train",
        "quick",
        "--init",
        trained("quick"),
        *extended_corpus_args,
        *ZERO_LEARNING_RATE_ARGS,
    )
    resume_args = (
        "train",
        "quick",
        *extended_corpus_args,
        *ZERO_LEARNING_RATE_ARGS,
        "--resume",
        "--init",
    )
    assert "already trained" in cmrel(*resume_args, trained("quick")).err
    assert "differ" in cmrel(*resume_args, trained("paper"), fails=True).err


@pytest.fixture
def distill(cmrel, corpus, tmp_path):
    texts = tmp_path / "texts.txt"
    texts.write_text("\n".join([*GOLD, *UNLABELLED, "", *UNLABELLED]), "gb18030")
    gold = write_jsonl(tmp_path / "gold.jsonl", build_cmeie_rows(GOLD))

    def run_distill(teacher, *args, **options):
        data = ("--texts", texts, "--train", gold, "--dev", gold, "--output", tmp_path / "out")
        return cmrel("distill", teacher, *data, *args, **options)

    return run_distill


def test_student_learns_triplets_that_only_its_teacher_labels(
    cmrel, distill, model, encoder, corpus, tmp_path
):
    data = ("--train", corpus, "--dev", corpus, "--output", tmp_path / "raw")
    cmrel(
        "train",
        "quick",
        *data,
        *build_tiny_overrides(encoder),
        "--vars.heads",
        4,
        *ZERO_LEARNING_RATE_ARGS,
    )
    result = distill(model, "--init", tmp_path / "raw", *build_training_overrides(150))
    assert f"{len(UNLABELLED)} texts" in result.err
    nlp = spacy.load(tmp_path / "out/model-best", config={"components.cmrel.threshold": 0.4})
    assert [get_text_keys(nlp(text)) for text in UNLABELLED] == [
        sorted(CORPUS[t]) for t in UNLABELLED
    ]


@pytest.mark.parametrize(
    ("options", "layers", "noise"),
    [
        ((), 6, (0, 0)),
        (("--vars.layers", 2, "--components.cmrel.adversarial", 0.1), 2, (0.1, 0)),
        (("--vars.layers", 7), 7, (0.5, 0.15)),
        (("--vars.layers", "null"), 7, (0.5, 0.15)),
    ],
)
def test_a_student_starts_as_its_teachers_first_layers(
    cmrel, distill, encoder, corpus, tmp_path, options, layers, noise
):
    deep_encoder = shutil.copytree(encoder, tmp_path / "deep")
    AutoModel.from_pretrained(encoder, num_hidden_layers=7).save_pretrained(deep_encoder)
    data = ("--train", corpus, "--dev", corpus, "--output", tmp_path / "teacher")
    cues = {"before": {"negated": ["木有"]}}
    teacher_overrides = ("--vars.layers", 7, "--components.cmrel_assertion.cues", json.dumps(cues))
    cmrel("train", "quick", *data, *build_tiny_overrides(deep_encoder, 1), *teacher_overrides)
    shutil.rmtree(deep_encoder)
    distill(tmp_path / "teacher", *options, *ZERO_LEARNING_RATE_ARGS)
    pipelines = [spacy.load(tmp_path / name / "model-best") for name in ("teacher", "out")]
    teacher, student = (nlp.get_pipe("cmrel").model.encoder.transformer for nlp in pipelines)
    assert len(student.encoder.layer) == layers
    assert all(torch.equal(x, teacher.state_dict()[k]) for k, x in student.state_dict().items())
    assert pipelines[1].config["components"]["cmrel_assertion"]["cues"] == cues
    pipe = pipelines[1].get_pipe("cmrel")
    assert (pipe.adversarial, pipe.masking) == noise


def test_the_teacher_labels_once_and_only_if_there_is_training_to_do(distill, model, tmp_path):
    distill(model, *ZERO_LEARNING_RATE_ARGS)
    (labels,) = (tmp_path / "out").glob("teacher-*.jsonl")
    rows = parse_jsonl(labels.read_text("utf-8"))
    assert len(rows) == len(UNLABELLED) and 0.1 <= rows[0]["triplets"][0]["score"] <= 1
    modification_time = labels.stat().st_mtime_ns
    distill(model, *ZERO_LEARNING_RATE_ARGS, "--overwrite")
    assert labels.stat().st_mtime_ns == modification_time
    assert "already trained" in distill(model, *ZERO_LEARNING_RATE_ARGS, "--resume").err
    (tmp_path / "texts.txt").write_text(UNLABELLED[0], "utf-8")
    assert "differ" in distill(model, *ZERO_LEARNING_RATE_ARGS, "--resume", fails=True).err
    assert list((tmp_path / "out").glob("teacher-*.jsonl")) == [labels]


def test_invalid_distillation_is_refused(distill, model, tmp_path, monkeypatch):
    assert "from 1 to 1" in distill(model, "--vars.layers", 2, fails=True).err
    assert not list(tmp_path.glob("out/*"))
    teacher = shutil.copytree(model, tmp_path / "out/model-best")
    assert "start from" in distill(teacher, "--init", model, "--overwrite", fails=True).err
    monkeypatch.setattr(distillation, "MAX_CHARACTERS", 20)
    assert "texts.txt, line 6" in distill(model, fails=True).err
    (tmp_path / "texts.txt").write_text("\n".join(GOLD), "utf-8")
    assert "no text" in distill(model, fails=True).err


def test_a_student_is_not_tuned_on_what_its_teacher_learned(cmrel, model, corpus, tmp_path):
    held_out_model = tmp_path / "held"
    cmrel(
        "train",
        "quick",
        "--init",
        model,
        "--train",
        corpus,
        "--output",
        held_out_model,
        *ZERO_LEARNING_RATE_ARGS,
    )
    (tmp_path / "texts.txt").write_text("麻疹患者不宜服别嘌醇片。", "utf-8")
    data = ("--texts", tmp_path / "texts.txt", "--train", corpus, "--output", tmp_path / "out")
    for models in (
        [model],
        [held_out_model, "--co-teacher", model],
        [held_out_model, "--init", model],
    ):
        assert f"Give a dev corpus: {model} " in cmrel("distill", *models, *data, fails=True).err
    cmrel("distill", held_out_model, *data, *ZERO_LEARNING_RATE_ARGS)
    assert spacy.load(tmp_path / "out/model-best").config["corpora"]["dev"]["use_folds"] == [0]


def test_scores_in_a_gold_corpus_are_not_soft_labels(cmrel, model, corpus, tmp_path):
    rows = parse_jsonl(cmrel("extract", model, corpus).out)
    losses = []
    for score in (1.0, 0.2):
        for triplet in (triplet for row in rows for triplet in row["triplets"]):
            triplet["score"] = score
        path, output_directory = write_jsonl(tmp_path / "gold.jsonl", rows), tmp_path / str(score)
        data = ("--train", path, "--dev", path, "--output", output_directory)
        cmrel("train", "quick", "--init", model, *data, *ZERO_LEARNING_RATE_ARGS)
        losses.append(
            json.loads((output_directory / "training.json").read_text("utf-8"))["history"][0][
                "loss"
            ]
        )
    assert losses[0] == losses[1]


def test_co_teachers_scores_are_averaged(distill, model, trained, tmp_path):
    distill(model, "--co-teacher", trained("casrel"), *ZERO_LEARNING_RATE_ARGS)
    nlp = spacy.load(tmp_path / "out/model-best")
    files = [Path(path).read_text("utf-8") for path in nlp.config["paths"]["teacher_labels"]]
    (corpus,) = spacy.util.resolve_dot_names(nlp.config.interpolate(), ["corpora.train"])
    soft_records = [get_record(eg.reference) for eg in corpus(nlp)][-len(UNLABELLED) :]
    assert len(set(files)) == 2 and any(record.triplets for record in soft_records)
    for record, *rows in zip(soft_records, *map(parse_jsonl, files), strict=True):
        means = Counter()
        for t in (triplet for row in rows for triplet in row["triplets"]):
            means[t["subject"]["text"], t["predicate"], t["object"]["text"]] += t["score"] / 2
        expected = {triplet: score for triplet, score in means.items() if score >= 0.1}
        assert {triplet.text_key: triplet.score for triplet in record.triplets} == pytest.approx(
            expected
        )
