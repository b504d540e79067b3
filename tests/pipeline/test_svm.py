"""`cmrel_svm`, its features and `cmrel cross-validate`."""

import json
import pickle
import shutil

import pytest
import spacy
from spacy.tokens import Span

from spacy_cmrel.annotations.record import EntityAnnotation, Record
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.pipeline.svm.document import TokenizedDocument
from spacy_cmrel.pipeline.svm.features import GROUPS, TEMPLATES
from spacy_cmrel.pipeline.svm.segmenter import Segmenter, Word
from spacy_cmrel.training.reader import assign_folds
from tests.examples import ROOT, get_mentions, get_text_keys, parse_jsonl, write_jsonl

SAMPLE = ROOT / "assets/acupuncture"
TEXT = "观察电针治疗肩周炎的疗效。治疗组取肩髃、曲池行电针。"


@pytest.fixture(scope="module")
def train_svm(cmrel, words, tmp_path_factory):
    def run(*args, corpus=SAMPLE / "train.jsonl", **options):
        output_directory = tmp_path_factory.mktemp("svm")
        data = ("--train", corpus, "--dev", SAMPLE / "dev.jsonl", "--output", output_directory)
        result = cmrel("train", "svm", *data, "--vars.words", words, *args, **options)
        return result.err if result.code else output_directory / "model-best"

    return run


@pytest.fixture(scope="module")
def svm_path(train_svm):
    return train_svm()


@pytest.fixture(scope="module")
def svm_with_entity_ruler(train_svm):
    return spacy.load(train_svm("--terms", SAMPLE / "terms", "--vars.schema", "acupuncture"))


@pytest.mark.slow
def test_entity_ruler_and_svm_extract_triplets_from_raw_text(svm_with_entity_ruler):
    doc = svm_with_entity_ruler(TEXT)
    assert get_text_keys(doc) == [
        ("曲池", "AM", "电针"),
        ("肩周炎", "DM", "电针"),
        ("肩髃", "AM", "电针"),
    ]
    assert all(0 < triplet.score <= 1 for triplet in doc._.triplets)
    assert [entity.text for entity in doc._.entities] == [ent.text for ent in doc.ents]
    assert [doc._.triplets for doc in svm_with_entity_ruler.pipe(["", " ", "电针"])] == [()] * 3


@pytest.mark.slow
def test_term_inside_ignored_expression_is_not_an_entity(svm_with_entity_ruler):
    doc = svm_with_entity_ruler("观察电针对肿瘤坏死因子的影响。")
    assert [e.text for e in doc._.entities] == [e.text for e in doc.ents] == ["电针"]
    assert get_text_keys(svm_with_entity_ruler("观察电针治疗肿瘤的疗效。")) == [
        ("肿瘤", "DM", "电针")
    ]


@pytest.mark.slow
def test_segmenter_loads_from_installed_package_directory(words, tmp_path):
    shutil.copytree(words, tmp_path / "zh_words" / "zh_words-1.0.0")
    segmenter = Segmenter.load(str(tmp_path / "zh_words"))
    assert segmenter.segment("观察电针") == ["观察", "电针"]


@pytest.mark.slow
def test_classifies_pairs_of_doc_ents(svm_path):
    nlp = spacy.load(svm_path)
    doc = nlp.make_doc("观察甲\n法治疗乙症的疗效。")
    doc.ents = [Span(doc, 2, 5, "Method"), Span(doc, 7, 9, "Disease"), Span(doc, 10, 12, "Other")]
    assert get_text_keys(nlp(doc)) == [("乙症", "DM", "甲\n法")]


@pytest.mark.slow
def test_batching_saving_and_pickling_change_nothing(svm_with_entity_ruler, tmp_path):
    texts = [record.text for record in read_corpus(SAMPLE / "dev.jsonl")]
    svm_with_entity_ruler.to_disk(tmp_path)
    expected = [svm_with_entity_ruler(text)._.triplets for text in texts]
    for other in (
        svm_with_entity_ruler,
        spacy.load(tmp_path),
        pickle.loads(pickle.dumps(svm_with_entity_ruler)),
    ):
        assert [doc._.triplets for doc in other.pipe(texts)] == expected


@pytest.mark.slow
def test_evaluate_and_extract_pass_input_entities(cmrel, svm_path, tmp_path):
    cmrel(
        "evaluate", SAMPLE / "dev.jsonl", "--model", svm_path, "--output", tmp_path / "scores.json"
    )
    assert json.loads((tmp_path / "scores.json").read_text("utf-8"))["cmrel_mention_f"] > 0.85
    assert any(
        line["triplets"]
        for line in parse_jsonl(cmrel("extract", svm_path, SAMPLE / "dev.jsonl").out)
    )
    assert (
        "with terms"
        in cmrel("extract", svm_path, ROOT / "assets/sample/sentences.txt", fails=True).err
    )


@pytest.mark.slow
def test_features_can_be_switched_for_each_predicate(train_svm):
    override = ("--components.cmrel_svm.features_by_predicate.AM", "paper -verb")
    pipe = spacy.load(train_svm("--vars.features", "baseline", *override)).get_pipe("cmrel_svm")
    groups = {
        name: classifier["groups"] for name, classifier in pipe.model.attrs["classifiers"].items()
    }
    assert list(groups["DM"]) == ["types", "context"]
    assert set(groups["AM"]) == set(TEMPLATES["paper"]) - {"verb"}


@pytest.mark.slow
def test_pairs_cross_sentences_only_if_training_triplets_do(
    train_svm, svm_with_entity_ruler, tmp_path
):
    template = "<Relation DM>患<Disease>{}</Disease>。予<Method>{}</Method></Relation DM>。"
    lines = [
        template.format(*pair) for pair in (("头痛", "针刺"), ("失眠", "艾灸"), ("面瘫", "电针"))
    ]
    (tmp_path / "marked.txt").write_text("\n".join(lines), "utf-8")
    path = train_svm("--terms", SAMPLE / "terms", corpus=tmp_path / "marked.txt")
    nlp = spacy.load(path, config={"components.cmrel_svm.threshold": 0.5})
    assert get_text_keys(nlp("患便秘。予推拿。")) == [("便秘", "DM", "推拿")]
    assert get_mentions(svm_with_entity_ruler("患便秘。予推拿。")) == []


@pytest.mark.slow
def test_invalid_settings_are_named_in_errors(train_svm):
    assert "spacy download zh_core_web_sm" in train_svm(
        "--vars.words", "zh_not_installed", fails=True
    )
    assert "must have a pkuseg tokenizer and a tagger" in train_svm(
        "--vars.words", "blank:zh", fails=True
    )
    assert "got 'verbs'" in train_svm("--vars.features", "verbs", fails=True)
    assert "'XY'" in train_svm(
        "--components.cmrel_svm.features_by_predicate.XY", "paper", fails=True
    )


def test_paper_features_match_their_definitions():
    tagged = "取/VV 合谷/NN ，/PU 配/VV 太冲/NN 行/VV 电针/NN 治疗/VV"

    class StubSegmenter:
        def segment(self, text):
            return list(text)

        def tag_words(self, text, entities):
            pairs = [item.replace("，", ",").split("/") for item in tagged.split()]
            return [Word(word, tag, text.index(word)) for word, tag in pairs]

    entities = [
        EntityAnnotation("合谷", "A", (1, 3)),
        EntityAnnotation("太冲", "A", (5, 7)),
        EntityAnnotation("电针", "M", (8, 10)),
    ]
    far, near = TokenizedDocument("取合谷，配太冲行电针治疗", entities, StubSegmenter()).iter_pairs(
        {("A", "M")}, 150, False
    )

    def extract_features(pair, *groups):
        return [feature for group in groups for feature in GROUPS[group](pair)]

    groups = ("verb", "distance", "clause", "separation")
    assert extract_features(far, *groups) == [
        "verb=治疗",
        "distance=4",
        "same clause=False",
        "separated=True",
    ]
    assert extract_features(near, *groups) == [
        "verb=治疗",
        "distance=1",
        "same clause=True",
        "separated=False",
    ]
    assert extract_features(near, "types") == ["first=A", "second=M"]
    assert extract_features(near, "entity_words")[:3] == ["s=太冲", "s has 太", "s has 冲"]
    context = [feature.split("=")[1] for feature in extract_features(near, "context")]
    assert context[:12:2] == ["合谷", ",", "配", "行", "电针", "治疗"]
    assert context[13::2] == ["VV", "NN", "VV", "VV", "", ""]


@pytest.mark.slow
def test_pair_count_is_linear_and_feature_count_is_bounded(svm_with_entity_ruler):
    def count_pairs_and_features(n):
        entities = [EntityAnnotation("合谷", "AM"[i % 2], (3 * i, 3 * i + 2)) for i in range(n)]
        document = TokenizedDocument(
            "合谷、" * n, entities, svm_with_entity_ruler.get_pipe("cmrel_svm").segmenter
        )
        pairs = list(document.iter_pairs({("A", "M")}, 150, True))
        return len(pairs), max(
            sum(len(list(g(pair))) for g in GROUPS.values()) for pair in pairs[::97]
        )

    small, large = count_pairs_and_features(200), count_pairs_and_features(2000)
    assert large[0] < 12 * small[0]
    assert large[1] < 1.1 * small[1]


def test_folds_keep_a_documents_sentences_together():
    records = [Record(f"句{i}", id=f"paper{i % 7}") for i in range(40)]
    folds = assign_folds(records, 3)
    assert len({(record.id, fold) for record, fold in zip(records, folds, strict=True)}) == 7
    assert set(folds) == {0, 1, 2}


@pytest.mark.slow
def test_cross_validation_scores_every_document_once(cmrel, words, tmp_path):
    args = ("--folds", 3, "--vars.words", words, "--output", tmp_path / "scores.json")
    assert "Mean" in cmrel("cross-validate", "svm", SAMPLE / "train.jsonl", *args).out
    scores = json.loads((tmp_path / "scores.json").read_text("utf-8"))
    gold_count = sum(
        len({f.text_key for f in record.triplets}) for record in read_corpus(SAMPLE / "train.jsonl")
    )
    assert (
        sum(row["gold"] for fold in scores["folds"] for row in fold["cmrel_per_type"].values())
        == gold_count
    )
    assert 0.7 < scores["cmrel_mention_f"] < 0.99
    too_small = write_jsonl(
        tmp_path / "too_small.jsonl", [{"text": text, "triplets": []} for text in "甲乙"]
    )
    assert "too few" in cmrel("cross-validate", "svm", too_small, *args, fails=True).err


@pytest.mark.slow
def test_optimize_copies_svm_pipeline_unchanged(cmrel, svm_with_entity_ruler, tmp_path):
    """So that the `all` workflow takes the svm config too."""
    svm_with_entity_ruler.to_disk(tmp_path / "svm")
    assert "no neural component" in cmrel("optimize", tmp_path / "svm", tmp_path / "out").err
    assert spacy.load(tmp_path / "out")(TEXT)._.triplets == svm_with_entity_ruler(TEXT)._.triplets
